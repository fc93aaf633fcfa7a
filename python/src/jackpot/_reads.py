"""Records the files that a study's functions read, and their grids' values, so that a change never resumes it."""

import contextlib
import hashlib
import importlib.util
import json
import os
import re
import stat
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from jackpot._fingerprint import hash_file, is_library_file

_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/", "/bin/", "/lib/")


class Reads:
    """Two files beside the store, with a line of JSON for each file or value: its name and its hash."""

    def __init__(self, store: Path, study: str, grids: Mapping[str, Mapping[str, str]]) -> None:
        """Grids has the digests of each function's grid, by the function's marker."""
        self._path = store / "python" / f"{hashlib.sha256(study.encode(errors='replace')).hexdigest()[:16]}.reads"
        self._grids_path, self._grids = self._path.with_suffix(".grids"), grids
        self._base = os.getcwd()
        self._started = time.time()

    def changed(self) -> str | None:
        """Says which file or value is not what it was."""
        for path, digest in _load(self._path):
            if hash_file(path) != digest:
                return f"{path} has changed since a function read it"
        for marker, place, digest in _load(self._grids_path):
            if marker in self._grids and self._grids[marker].get(place, "") != digest:
                return f"{place} is gone from the grid, or its code or data has changed"
        return None

    def begin(self, *, fresh: bool) -> None:
        """Runs before the first pull, so a call that the binary refuses leaves the record as it was."""
        if fresh:
            self._path.unlink(missing_ok=True)
            self._grids_path.unlink(missing_ok=True)
        entries = {(marker, *entry) for marker, grid in self._grids.items() for entry in grid.items()}
        if added := entries - _load(self._grids_path):
            _append(self._grids_path, *added)

    def watch(self, pull_dir: str) -> None:
        """Records this process's reads from now on, except in the directory of the study's own inputs."""
        seen = {os.path.join(self._base, path) for path, _ in _load(self._path)} | {str(self._path)}

        def audit(event: str, args: tuple[Any, ...]) -> None:
            if event == "open":
                paths = [] if args[2] & (os.O_WRONLY | os.O_TRUNC) else [args[0]]
            elif event in ("sqlite3.connect", "ctypes.dlopen"):
                paths = [args[0]]
            elif event == "subprocess.Popen":
                paths = [os.path.join(os.fsdecode(args[2] or ""), word) for arg in args[1] for word in _words(arg)]
            elif event == "os.system":
                paths = list(_words(args[0]))
            else:
                return
            for named in paths:
                if isinstance(named, str | bytes | os.PathLike) and (path := _source(named)) not in seen:
                    seen.add(path)  # First, since recording opens the file too.
                    if path.startswith(pull_dir + os.sep) or not self._record(path):
                        seen.discard(path)  # A function may name a new temporary file in each pull.

        sys.addaudithook(audit)

    def _record(self, path: str) -> bool:
        """Reports whether the path needs no second look."""
        in_project = path.startswith(self._base + os.sep)
        if is_library_file(path) or (path.startswith(_SYSTEM) and not in_project):
            return True
        try:
            info = os.stat(path)
        except (OSError, ValueError):
            return False
        # A file that was written during the study is the function's own work.
        if not stat.S_ISREG(info.st_mode) or self._started < info.st_ctime <= time.time():
            return False
        _append(self._path, (os.path.relpath(path, self._base) if in_project else path, hash_file(path)))
        return True


def _append(record: Path, *entries: object) -> None:
    record.parent.mkdir(exist_ok=True)
    with record.open("a") as file:
        file.write("".join("\n" + json.dumps(entry) for entry in entries))


def _load(record: Path) -> set[tuple[Any, ...]]:
    entries = set()
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        for line in record.read_text().split("\n"):
            with contextlib.suppress(ValueError):  # A crash may have cut a line short.
                entries.add(tuple(json.loads(line)))
    return entries


def _words(argument: str | bytes | os.PathLike[Any]) -> Iterator[str]:
    """All that may name an input in an argument, which may be a flag with its value or a whole shell command."""
    yield (text := os.fsdecode(argument))
    yield text.partition("=")[2]
    text = re.sub(r">\s*[^\s;|&]+", " ", text)  # An output changes in each run, and would never let a study resume.
    yield from re.findall(r"""[^\s=<|;&()`'"]+""", text)
    yield from (quoted for _, quoted in re.findall(r"""(['"])(.*?)\1""", text))


def _source(path: str | bytes | os.PathLike[Any]) -> str:
    """The absolute path. An import opens only a module's cached bytecode, which stands for its source."""
    text = os.path.abspath(os.fsdecode(path))
    if text.endswith(".pyc"):
        with contextlib.suppress(ValueError):
            return importlib.util.source_from_cache(text)
    return text
