"""Reaches a coordinator: submits and reads studies, and runs pulls by ask and tell."""

import base64
import contextlib
import json
import os
import socket
import subprocess
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, SupportsFloat

from jackpot import _solutions
from jackpot._binary import Error, PortfolioError, call, lifeline, locate
from jackpot._local import conclude
from jackpot._params import Params, params_of
from jackpot._portfolio import Portfolio, arms_of, to_json, with_files, without_none
from jackpot._resident import beats, number, value_of
from jackpot._result import Result, Source

if TYPE_CHECKING:
    import pandas


def connect(access: str | os.PathLike[str] | None = None, *, trusted: bool = False) -> "Connection":
    """Connects with an access file, or the directory of one. Default: $JACKPOT_ACCESS, or else .jackpot.

    With worker.access, only ask and tell work. `trusted` allows solutions that are pickles of any class, which lets
    whoever can tell a result run code in this process.
    """
    path = Path(access or os.environ.get("JACKPOT_ACCESS") or ".jackpot/client.access").absolute()
    return Connection(path / "client.access" if path.is_dir() else path, trusted)


@dataclass(frozen=True)
class Pull:
    """One run to do. It can be pickled, and sent to another process."""

    arm: str
    seed: int
    params: dict[str, Any]
    best: float | None
    """The best value so far."""
    instance: str | None
    """In a set, the instance's name."""
    _lease: str = field(repr=False)
    _shared: Mapping[str, Any] = field(repr=False)


class Connection:
    """A coordinator. Threads may share it. Closing it stores what was told, and gives back the pulls that were not."""

    def __init__(self, access: Path, trusted: bool) -> None:
        self._target, self._trusted = f"--access={access}", trusted
        self._askers = _Askers(access)
        self._studies: dict[str, Study] = {}

    def submit(self, portfolio: Portfolio, *, fresh: bool = False) -> "Study":
        """Creates a study from a file or a dict, or brings the one of that name up to date and resumes it."""
        flags = ["submit", "--json", self._target, *["--fresh"] * fresh, "--"]
        arms: list[Params] = []
        if isinstance(portfolio, Mapping):
            arms = [Params(arm, hash_data=True) for arm in arms_of(portfolio)]
            if any("function" in params.arm for params in arms):
                raise PortfolioError("a function cannot go to a fleet: give the arm only a name, and use ask and tell")
            if not portfolio.get("name"):
                raise PortfolioError("a study on a coordinator needs a name, by which others find it")
            keys = without_none(portfolio) | {"arms": [params.arm for params in arms]}
            with tempfile.TemporaryDirectory() as scratch:
                submitted = call([*flags, "-"], stdin=to_json(with_files(keys, Path(scratch))))
        else:
            submitted = call([*flags, os.fspath(portfolio)])
        return self._open(submitted.json()["name"], arms)

    def study(self, name: str) -> "Study":
        """An existing study. Its first call shows whether there is one."""
        return self._studies.get(name) or self._open(name, [])

    def close(self) -> None:
        self._askers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self, name: str, arms: Sequence[Params]) -> "Study":
        self._studies[name] = Study(self._askers, Source(name, self._target, arms, self._trusted))
        return self._studies[name]


class Study:
    """A study on a coordinator. Iterating over it asks for pulls until there are no more."""

    def __init__(self, askers: "_Askers", source: Source) -> None:
        self.name = source.name
        self._askers, self._source = askers, source

    def ask(self) -> Pull | None:
        """Waits for a pull. None means that the study has ended, or that it waits for pulls asked for here."""
        while True:
            with self._askers.borrow(self.name) as asker, asker.lock:
                reply = asker.exchange({"ask": self.name})
                if asked := reply.get("pull"):
                    return self._take(asker, asked)
            if reply.get("done") or self._askers.holding(self.name):
                return None

    def __iter__(self) -> Iterator[Pull]:
        return iter(self.ask, None)

    def tell(
        self,
        pull: Pull,
        value: SupportsFloat | None = None,
        solution: object = None,
        *,
        error: str | BaseException | None = None,
        proved: bool = False,
        seconds: float | None = None,
    ) -> bool:
        """Reports a pull; without a value it found no solution. False means that it came twice, or too late.

        A new best, a proof, an error and a pull of 50 ms or more are on disk when this returns. Other results
        wait for their batch, which `flush` stores at once.
        """
        asker, key = self._askers.holder_of(pull), (pull._lease, pull.seed)
        if seconds is None and (asked_at := asker.untold.get(key)) is not None:
            seconds = time.monotonic() - asked_at  # The wait for the asker is no part of the pull.
        told: dict[str, object] = {
            "lease": pull._lease,
            "seed": pull.seed,
            "proved": bool(proved),
            "seconds": number(seconds),
        }
        if error is not None:
            told["error"] = (error or "failed") if isinstance(error, str) else f"{type(error).__name__}: {error}"
        elif (reached := number(value_of(pull._shared["goal"], value, solution))) is not None:
            told["value"] = reached
            if reached != float(reached):
                raise ValueError(f"the value {reached} has more digits than a float can hold")
            if beats(pull._shared["goal"], reached, pull._shared["to_beat"]):
                told["solution"] = base64.b64encode(_solutions.encode(solution) or b'""').decode()
        with asker.lock:
            accepted = asker.exchange({"tell": told}).get("accepted", False)
            asker.untold.pop(key, None)
        return bool(accepted)

    def flush(self) -> None:
        """Returns once all that was told is on disk, but for the batch of a pull that is still running."""
        self._askers.flush()

    def incumbent(self, pull: Pull) -> Any:  # noqa: ANN401
        """The solution behind pull.best, or None."""
        if pull.best is None:
            return None
        return _solutions.decode(self._download(pull, "best_file"), trusted=self._source.trusted)

    def read_instance(self, pull: Pull) -> bytes:
        """In a set, the content of the pull's instance."""
        if pull.instance is None:
            raise Error(f"study {self.name} is not a set of instances")
        return self._download(pull, "instance_file")

    def status(self) -> dict[str, Any]:
        """All that `jackpot status --json` prints."""
        self.flush()
        return self._source.status()

    def best(self) -> Result:
        """The best so far. Its `found` says whether there is one."""
        return self._source.result(self.status())

    def wait(self, *, quiet: bool = False) -> Result:
        """Follows the study to its end, like `run`. Ctrl-C returns the best so far, and leaves the study running."""
        self.flush()
        ended = call(self._source.args("watch", "--json"), quiet=quiet)
        if not ended.stdout and isinstance(ended.error(), KeyboardInterrupt) and (best := self.best()).found:
            return best
        return conclude(ended, self._source.target, self._source.arms, trusted=self._source.trusted)

    def history(self) -> "pandas.DataFrame":
        """One row for each pull. It needs pandas."""
        self.flush()
        return self._source.history()

    def stop(self) -> None:
        """Interrupts the solvers, and keeps what they found. Submitting the study again resumes it."""
        self._askers.give_back(self.name)
        self.flush()
        if (stopped := call(self._source.args("stop"))).status != 0:
            raise stopped.error()

    def _take(self, asker: "_Asker", asked: Mapping[str, Any]) -> Pull:
        if shared := asked.get("shared"):
            shared["params"] = params_of(self._source.arms, shared["arm"]).decode(shared["params"] or {})
            asker.shared[self.name] = shared
        shared = asker.shared[self.name]
        asker.untold[asked["lease"], asked["seed"]] = time.monotonic()
        params, instance = dict(shared["params"]), shared["instance"] or None
        return Pull(shared["arm"], asked["seed"], params, shared["best"], instance, asked["lease"], shared)

    def _download(self, pull: Pull, file: str) -> bytes:
        with (asker := self._askers.holder_of(pull)).lock:
            return base64.b64decode(asker.exchange({"download": pull._shared[file]}).get("content", ""))


class _Askers:
    """An asker serves one call at a time, and an ask may wait. So each holds the pulls of one thread and one study."""

    def __init__(self, access: Path) -> None:
        self._access, self._lock = access, threading.Lock()
        self._all = [_Asker(access)]

    @contextlib.contextmanager
    def borrow(self, study: str) -> Iterator["_Asker"]:
        """Gives the asker that this thread last asked for this study, or else an idle one, or else a new one."""
        thread = threading.get_ident()
        with self._lock:
            own = [asker for asker in self._all if (asker.study, asker.thread) == (study, thread)]
            asker = next(iter(own or filter(_Asker.is_idle, self._all)), None) or self._add()
            asker.study, asker.thread, asker.is_borrowed = study, thread, True
        try:
            yield asker
        finally:
            asker.is_borrowed = False

    def holder_of(self, pull: Pull) -> "_Asker":
        """Any asker will do for a pull that none holds."""
        return next((asker for asker in self._all if (pull._lease, pull.seed) in asker.untold), self._all[0])

    def holding(self, study: str) -> list["_Asker"]:
        return [asker for asker in self._all if asker.study == study and asker.untold]

    def flush(self) -> None:
        for asker in self._all:
            with asker.lock:
                if asker.is_open():
                    asker.exchange({})

    def give_back(self, study: str) -> None:
        """Gives back a study's untold pulls, and stores their batches. An asker does that only as it ends."""
        with self._lock:
            for asker in filter(_Asker.is_open, self.holding(study)):
                with asker.lock:
                    asker.restart()

    def close(self) -> None:
        with self._lock, contextlib.ExitStack() as stack:  # One failure must not leave the others open.
            for asker in self._all:
                stack.callback(asker.close)

    def _add(self) -> "_Asker":
        """Shares one where none can start: it then waits for the coordinator, or says that it is closed."""
        if self._all[0].is_open():
            with contextlib.suppress(Error):
                self._all.append(_Asker(self._access))
        return self._all[-1]


class _Asker:
    """The binary's process that speaks gRPC for this one, batches quick pulls and renews the leases of slow ones."""

    def __init__(self, access: Path) -> None:
        self.lock = threading.Lock()
        # These say who has borrowed it last.
        self.study, self.thread, self.is_borrowed = "", 0, False
        # untold has the time at which each pull was handed out, by its lease and its seed.
        self.untold: dict[tuple[str, int], float] = {}
        # shared has, for each study, what the pulls of its latest lease have in common.
        self.shared: dict[str, Any] = {}
        self._access = access
        self._start()

    def _start(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            # In a session of its own it outlives Ctrl-C and a closed terminal, to store what it holds.
            process = subprocess.Popen(
                [locate(), "asker", "--", self._access],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                start_new_session=True,
            )
        self._finalizer = weakref.finalize(self, _end, lifeline(self._socket), process)
        self._unread = b""
        # _awaited is the request whose reply has not been read, as after a KeyboardInterrupt.
        self._awaited: Mapping[str, object] | None = None
        self._spare: dict[object, dict[str, Any]] = {}
        try:
            _check(self._receive())
        except Error:
            self.close()
            raise

    def restart(self) -> None:
        self.close()
        self.untold.clear()
        self._start()

    def is_open(self) -> bool:
        return self._socket.fileno() >= 0

    def is_idle(self) -> bool:
        return not (self.is_borrowed or self.untold or self._awaited or self._spare)

    def exchange(self, request: Mapping[str, object]) -> dict[str, Any]:
        if not self.is_open():
            raise Error("the connection is closed, or belongs to the process that this one was forked from")
        if self._awaited is not None and "pull" in (late := self._receive()):
            self._spare[self._awaited["ask"]] = late
        self._awaited = None
        if request.get("ask") in self._spare:
            return self._spare.pop(request["ask"])
        line = json.dumps(request).encode() + b"\n"
        try:
            self._socket.sendall(line)
            self._awaited = request
        except BaseException:
            self.close()  # No later line can follow half of one.
            raise
        reply = self._receive()
        self._awaited = None
        return _check(reply)

    def close(self) -> None:
        if self._finalizer():
            raise Error("the last results could not be stored")

    def _receive(self) -> dict[str, Any]:
        while not self._unread.endswith(b"\n"):
            if not (chunk := self._socket.recv(1 << 20)):
                raise Error("the jackpot binary that keeps this connection has ended")
            self._unread += chunk
        line, self._unread = self._unread, b""
        reply: dict[str, Any] = json.loads(line)
        return reply


def _check(reply: dict[str, Any]) -> dict[str, Any]:
    if "error" in reply:
        raise Error(reply["error"])
    return reply


def _end(connection: socket.socket, process: subprocess.Popen[bytes]) -> int:
    if connection.fileno() < 0:  # This is a fork of the process that connected.
        return 0
    connection.close()
    return process.wait()
