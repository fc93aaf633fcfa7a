"""Records the files that a study's functions read, so that a change to one never resumes the study."""

import contextlib
import hashlib
import importlib.util
import json
import os
import re
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jackpot._fingerprint import hash_file, is_library_file

_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/", "/bin/", "/lib/")


class Reads:
    """One line of JSON for each file, with its path and its hash, in a file beside the store."""

    def __init__(self, store: Path, study: str) -> None:
        self._path = store / "python" / f"{hashlib.sha256(study.encode(errors='replace')).hexdigest()[:16]}.reads"
        self._base = os.getcwd()
        self._started = time.time()

    def changed(self) -> str | None:
        """Names a file that is not what it was when it was read."""
        return next((path for path, digest in self._load() if hash_file(path) != digest), None)

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    def watch(self, pull_dir: str) -> None:
        """Records this process's reads from now on, except in the directory of the study's own inputs."""
        seen = {os.path.join(self._base, path) for path, _ in self._load()} | {str(self._path)}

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
        entry = [os.path.relpath(path, self._base) if in_project else path, hash_file(path)]
        self._path.parent.mkdir(exist_ok=True)
        with self._path.open("a") as record:
            record.write("\n" + json.dumps(entry))
        return True

    def _load(self) -> set[tuple[str, str | None]]:
        entries = set()
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            for line in self._path.read_text().split("\n"):
                with contextlib.suppress(ValueError):  # A crash may have cut a line short.
                    path, digest = json.loads(line)
                    entries.add((path, digest))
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
