"""Carries the exceptions of the user's functions from the forks to the user's process."""

import hashlib
import os
import pickle
import traceback
from pathlib import Path

from jackpot._binary import Error, say


class FunctionTraceback(Exception):
    """The cause of an exception that a function raised in another process. Its text is the traceback there."""


class Failures:
    """Keeps one file for each place where a function has raised, so that each is shown once."""

    def __init__(self, scratch: Path) -> None:
        self._dir = scratch / "failures"
        self._dir.mkdir()
        self._shown: dict[str, tuple[str, bytes]] = {}

    def add(self, error: BaseException, call: str) -> None:
        """Runs in a fork."""
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
            frames = frames.tb_next
        place = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(frames)]
        path = self._dir / hashlib.sha256(repr((type(error), place)).encode()).hexdigest()
        if path.exists():
            return
        text = f"{call} failed:\n" + "".join(traceback.format_exception(type(error), error, frames)).rstrip()
        try:
            pickled = pickle.dumps(error)
        except Exception:
            pickled = b""
        draft = self._dir.with_name(f"failure-{os.getpid()}")
        draft.write_bytes(pickle.dumps((text, pickled)))
        draft.replace(path)

    def show_new(self) -> None:
        for path in self._dir.iterdir():
            if path.name not in self._shown:
                self._shown[path.name] = pickle.loads(path.read_bytes())
                say(self._shown[path.name][0])

    def raise_first(self) -> None:
        """Raises the first exception again, if there was one."""
        for text, pickled in self._shown.values():
            try:
                error = pickle.loads(pickled)
            except Exception:
                error = None
            if not isinstance(error, Exception):  # A function's sys.exit must not end the program in silence.
                error = Error(text.rpartition("\n")[2])
            raise error from FunctionTraceback(text)
