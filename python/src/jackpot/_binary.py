"""Runs the jackpot binary, which holds every rule."""

import contextlib
import json
import os
import re
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

EXIT_USAGE = 2
EXIT_INTERRUPTED = 130

# Within this many seconds a second SIGINT counts as the first: wrappers signal both a process and its group.
_SIGNAL_ECHO = 0.3
_POLL_SECONDS = 0.05

# The binary speaks of its flags, and of "-" for a portfolio on stdin.
_REWORDINGS = (
    (r"^jackpot: ", ""),
    (r"(?<!\S)-(:\d+)?: ", ""),
    (r"(?<=with )--fresh|(?<=without )--fresh", "fresh=True"),
    (r"(?<=another )--(dir)|(?<=raise )--(slots)", r"\1\2="),
    (r"same command", "same call"),
    # How a function is run, and its lines to the worker, tell its author nothing.
    (r"the resident reported: ", ""),
    (r"\n  \$ .*JACKPOT_FUNCTION.*(\n  \| (\[stdout\]|\{.*|….*))*", ""),
)
# These are for a study whose only residents are functions.
OF_FUNCTIONS = (
    (r"the resident has not answered any request yet\..*", "no call has returned yet; a timeout stops one that hangs"),
    (r"if it prints as it goes, make it flush.*", "a function can report as it goes with jackpot.progress"),
    (r"\bthe resident\b", "the function"),
)

Rewordings = Sequence[tuple[str, str]]


class Error(Exception):
    """A study could not be run or read."""


class PortfolioError(Error, ValueError):
    """A portfolio was refused, and nothing has run."""


class Service(Protocol):
    """Work that this process does while the binary runs."""

    def fileno(self) -> int:
        """Is readable when there is something to do."""

    def poll(self) -> None:
        """Does what there is to do, without waiting."""


@dataclass(frozen=True)
class Exit:
    status: int
    stdout: bytes
    message: str
    rewordings: Rewordings

    def error(self) -> BaseException:
        if self.status in (EXIT_INTERRUPTED, -signal.SIGINT):
            return KeyboardInterrupt()
        kind = PortfolioError if self.status == EXIT_USAGE else Error
        return kind(self.message or f"the jackpot binary ended with status {self.status}")

    def json(self) -> dict[str, Any]:
        """What --json printed. A study that ends badly has that too."""
        if not self.stdout:
            raise self.error()
        printed: dict[str, Any] = json.loads(self.stdout)
        return printed


_lifelines: weakref.WeakSet[socket.socket] = weakref.WeakSet()


def lifeline(connection: socket.socket) -> socket.socket:
    """Keeps a socket out of forked processes, so that its other end sees when this process dies."""
    _lifelines.add(connection)
    return connection


def _close_lifelines() -> None:
    for connection in _lifelines:
        if connection.fileno() >= 0:
            os.close(connection.detach())


os.register_at_fork(after_in_child=_close_lifelines)


def locate() -> str:
    path = os.environ.get("JACKPOT_BINARY") or str(Path(__file__).with_name("bin") / "jackpot")
    if not os.access(path, os.X_OK):
        raise Error(f"there is no jackpot binary at {path}: install the package with pip, or set JACKPOT_BINARY")
    return path


def say(text: str) -> None:
    with contextlib.suppress(OSError):  # A study outlives the reader of its log.
        print(text, file=sys.stderr, flush=True)


def call(
    args: Sequence[str],
    *,
    stdin: bytes = b"",
    quiet: bool = True,
    env: Mapping[str, str] | None = None,
    service: Service | None = None,
    rewordings: Rewordings = (),
) -> Exit:
    """Runs a command to its end. Ctrl-C asks it to stop, and a second one raises KeyboardInterrupt."""
    ours, theirs = socket.socketpair()
    with lifeline(ours), theirs, tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as stdout:
        source.write(stdin)
        source.seek(0)

        def stop() -> None:
            with contextlib.suppress(OSError):  # It may have ended.
                ours.shutdown(socket.SHUT_WR)

        def show(lines: bytes) -> None:
            if not quiet:
                say(reword(lines.decode(errors="replace"), rewordings))

        with (
            _on_interrupt(stop),
            subprocess.Popen(
                [locate(), *args],
                stdin=source,
                stdout=stdout,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env={**os.environ, **(env or {}), "JACKPOT_PARENT": str(theirs.fileno())},
            ) as process,
        ):
            theirs.close()
            try:
                message = _attend(process, ours, show, service)
            except BaseException:
                process.kill()  # The store survives that, and the guard ends the solvers.
                raise
        stdout.seek(0)
        return Exit(
            process.returncode, stdout.read(), reword(message.decode(errors="replace"), rewordings).strip(), rewordings
        )


def _attend(
    process: subprocess.Popen[bytes], errors: socket.socket, show: Callable[[bytes], None], service: Service | None
) -> bytes:
    """Passes on the binary's stderr until it exits, and returns its error message."""
    assert process.stderr is not None
    log = process.stderr.fileno()
    unread = {log: b"", errors.fileno(): b""}
    with selectors.PollSelector() as selector:
        for source in (*unread, *([service.fileno()] if service else [])):
            selector.register(source, selectors.EVENT_READ)
        while errors.fileno() in selector.get_map() or log in selector.get_map():
            ready = [key.fd for key, _ in selector.select(_POLL_SECONDS) if key.fd in unread]
            if service:
                service.poll()
            for descriptor in ready:
                unread[descriptor] += (chunk := os.read(descriptor, 1 << 16))
                if not chunk:
                    selector.unregister(descriptor)
            lines, _, unread[log] = unread[log].rpartition(b"\n")
            if lines:
                show(lines)
            if not ready and process.poll() is not None and not selector.select(0):
                break  # Another process has inherited one of the two.
    return unread[errors.fileno()]


def reword(text: str, more: Rewordings) -> str:
    for pattern, replacement in (*_REWORDINGS, *more):
        text = re.sub(pattern, replacement, text)
    return text


@contextlib.contextmanager
def _on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    previous = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or previous in (signal.SIG_IGN, None):
        yield
        return
    times: list[float] = []

    def handle(*_: object) -> None:
        times.append(time.monotonic())
        if times[-1] - times[0] > _SIGNAL_ECHO:
            raise KeyboardInterrupt
        stop()

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
