"""Forks the user's process for each resident that the worker starts, so functions and their data need no pickling."""

import contextlib
import faulthandler
import io
import marshal
import os
import shlex
import signal
import socket
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from jackpot._binary import lifeline
from jackpot._failures import Failures
from jackpot._resident import flush

# An arm must stay the same from run to run, so the paths of this run come through the environment.
RESIDENT = """sh -c 'eval "${JACKPOT_FUNCTION:?only its Python program can run this arm}"'"""

# Serve answers the requests on one descriptor through another, for a resident in a directory.
Serve = Callable[[int, int, str], None]


class Forks:
    def __init__(self, scratch: Path, serve: Serve, failures: Failures, on_start: Callable[[], None]) -> None:
        self._serve, self._failures = serve, failures
        self._on_start: Callable[[], None] | None = on_start
        self._relays: dict[int, socket.socket] = {}
        self._listener = lifeline(socket.socket(socket.AF_UNIX))
        self._listener.bind(address := str(scratch / "socket"))
        self._listener.listen(socket.SOMAXCONN)
        self._listener.setblocking(False)
        relay = [sys.executable, "-I", "-S", str(Path(__file__).with_name("_relay.py")), address]
        self.env = {"JACKPOT_FUNCTION": f"exec {shlex.join(relay)}"}

    def fileno(self) -> int:
        return self._listener.fileno()

    def poll(self) -> None:
        with contextlib.suppress(BlockingIOError):
            while True:
                self._fork(self._listener.accept()[0])
        for pid in list(self._relays):
            self._reap(pid, os.WNOHANG)
        self._failures.show_new()

    def close(self) -> None:
        self._listener.close()
        for pid in list(self._relays):
            if not self._reap(pid, os.WNOHANG):
                os.kill(pid, signal.SIGKILL)
                self._reap(pid, 0)
        self._failures.show_new()

    def _fork(self, relay: socket.socket) -> None:
        if self._on_start:
            self._on_start()
            self._on_start = None
        flush([sys.stdout, sys.stderr])
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # Every notebook has threads.
            pid = os.fork()
        if pid == 0:
            self._be_resident(relay)
        self._relays[pid] = lifeline(relay)

    def _reap(self, pid: int, options: int) -> bool:
        try:
            ended, status = os.waitpid(pid, options)
        except ChildProcessError:  # The program ignores SIGCHLD, or reaps all children itself.
            ended, status = pid, 1 << 8
        if ended:
            with self._relays.pop(pid) as relay, contextlib.suppress(OSError):  # The relay may have gone.
                relay.send(bytes([os.waitstatus_to_exitcode(status) & 0xFF]))
        return bool(ended)

    def _be_resident(self, relay: socket.socket) -> NoReturn:
        status = 1
        try:
            relay.setblocking(True)
            _, (requests, answers, log), _, _ = socket.recv_fds(relay, 1, 3)
            group, pull_dir, env = marshal.loads(relay.makefile("rb").read())
            # In the relay's group, the worker stops, limits and kills this process as its own.
            os.setpgid(0, group)
            os.environ.update(env, PWD=os.getcwd())
            tempfile.tempdir = None
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # It may print from outside the terminal's group.
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            for descriptor in (requests, answers, log):
                os.set_inheritable(descriptor, False)
            if isinstance(sys.stdout, io.TextIOWrapper):  # The worker may kill this process at any time.
                sys.stdout.reconfigure(line_buffering=True)
            faulthandler.enable(log, all_threads=False)
            try:
                self._serve(requests, answers, pull_dir)
            except (KeyboardInterrupt, BrokenPipeError):
                pass
            except BaseException:
                os.write(log, traceback.format_exc().encode())
                raise
            flush([sys.stdout, sys.stderr])
            status = 0
            relay.send(b"\0")  # The parent would send it only at its next poll.
        finally:
            os._exit(status)
