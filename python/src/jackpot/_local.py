"""Runs a study on this machine."""

import contextlib
import functools
import glob
import hashlib
import json
import os
import secrets
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from jackpot._binary import EXIT_INTERRUPTED, OF_FUNCTIONS, Exit, PortfolioError, call, reword, say
from jackpot._failures import Failures
from jackpot._fingerprint import Fingerprint
from jackpot._forks import RESIDENT, Forks
from jackpot._function import MARKER, PARAM_KEYS, Function, name_of, takes
from jackpot._params import Params, items_of
from jackpot._portfolio import Portfolio, arms_of, to_json, with_files, without_none
from jackpot._reads import Reads
from jackpot._resident import Resident, flush
from jackpot._result import NoSolution, Result, Source

Arm = Callable[..., object] | Mapping[str, Any]

# These keys may change without changing what the best means, so a default name does not depend on them.
_RESUMABLE = ("budget", "each", "keep", "policy", "instances", "known", "learn_from")
_EXIT_FAILED = 1
_MOST_NOTES = 3
_UNSOLVED = "finished with no solution"


def optimize(
    *functions: Arm | Sequence[Arm],
    goal: str,
    budget: Mapping[str, object] | None = None,
    params: Mapping[str, object] | None = None,
    grid: Mapping[str, Iterable[object]] | None = None,
    ranges: Mapping[str, Mapping[str, object]] | None = None,
    name: str | None = None,
    dir: str | os.PathLike[str] = ".jackpot",
    fresh: bool = False,
    slots: int | None = None,
    quiet: bool = False,
    **keys: object,
) -> Result:
    """Calls the functions on all cores, each time with another seed, and returns the best that they found.

    A function returns a value, a pair of a value and a solution, or None. It gets `seed`, and those keys of
    `params`, `grid` and `ranges` that it takes. In its place may stand an arm: {"function": f, "grid": ...}.
    Further keywords are the portfolio's keys, such as `instances`, `timeout`, `seed` and `policy`.
    See `run` for the others.
    """
    listed: list[object] = []
    for item in functions:
        if isinstance(item, Mapping) and item and "function" not in item and all(map(callable, item.values())):
            listed += [{"name": key, "function": function} for key, function in item.items()]
        else:
            listed += item if isinstance(item, list | tuple) else [item]
    arms = arms_of({"arms": listed}) + arms_of(keys)
    for kind, shared in zip(PARAM_KEYS, (params, grid, ranges), strict=True):
        _share(arms, kind, shared or {})
    portfolio = {**keys, "name": name, "goal": goal, "budget": budget, "arms": arms}
    return run(portfolio, dir=dir, fresh=fresh, slots=slots, quiet=quiet)


def run(
    portfolio: Portfolio,
    *,
    dir: str | os.PathLike[str] = ".jackpot",
    fresh: bool = False,
    slots: int | None = None,
    quiet: bool = False,
) -> Result:
    """Runs a portfolio, a file or a dict, and returns its best. Ctrl-C returns the best so far.

    Every result is stored in `dir`, and the same call resumes; `fresh` starts over. `slots` is how many pulls run
    at once, and `quiet` prints only tracebacks and warnings. In a dict, an arm may have a `function`.

    Raises PortfolioError before anything runs. Where the study ends without a solution, it raises the first
    exception of a function, or else NoSolution.
    """
    store = Path(dir).absolute()
    flags = ["run", "--json", f"--dir={dir}", *([] if slots is None else [f"--slots={slots}"])]
    flags += ["--dashboard=off"] * quiet + ["--fresh"] * fresh
    if not isinstance(portfolio, Mapping):
        return conclude(call([*flags, "--", os.fspath(portfolio)], quiet=quiet), f"--dir={store}", [], trusted=True)

    # A socket's path may have about 100 bytes.
    with tempfile.TemporaryDirectory(
        prefix="jackpot-", dir="/tmp" if len(tempfile.gettempdir()) > 60 else None
    ) as path:
        study = _Study(portfolio, store, Path(path))
        if not fresh and study.must_start_over():
            flags.append("--fresh")
        failures = Failures(Path(path))
        resident = Resident(study.functions, str(study.keys.get("goal")).strip().lower(), study.load_instance, failures)

        def serve(requests: int, answers: int, pull_dir: str) -> None:
            study.reads.watch(pull_dir)
            resident.serve(requests, answers, pull_dir)

        flush(resident.outputs)  # Each fork would write its copy of a buffer.
        on_start = functools.partial(study.reads.begin, fresh="--fresh" in flags)
        residents = {params.arm["resident"] == RESIDENT for params in study.arms if "resident" in params.arm}
        rewordings = OF_FUNCTIONS if residents == {True} else ()
        with contextlib.closing(Forks(Path(path), serve, failures, on_start)) as forks:
            ended = call(
                [*flags, "-"],
                stdin=to_json(study.keys),
                quiet=quiet,
                env=forks.env,
                service=forks,
                rewordings=rewordings,
            )
    return conclude(ended, f"--dir={store}", study.arms, trusted=True, explain=failures.raise_first)


def conclude(
    ended: Exit, target: str, arms: Sequence[Params], *, trusted: bool, explain: Callable[[], None] = lambda: None
) -> Result:
    """The result of a command that has followed a study to its end. Explain may raise the cause of a failure."""
    status = ended.json()
    if "store_fault" in status:
        raise ended.error()
    result = Source(status["name"], target, arms, trusted).result(status)
    if result.found or (result.instances and ended.status == 0):
        return result
    if ended.status != EXIT_INTERRUPTED:
        explain()
    error = ended.error()
    if ended.status not in (EXIT_INTERRUPTED, _EXIT_FAILED):
        # The binary leaves the reason for the end to its summary, and has no message after a proof.
        message = ended.message or f"study {status['name']} {_UNSOLVED}"
        error = NoSolution(message.replace(_UNSOLVED, f"{_UNSOLVED}: {status['message']}"), result)
    for notice in status["notices"][:_MOST_NOTES]:
        text = ": ".join(filter(None, [notice["arm"], reword(notice["text"], ended.rewordings)]))
        error.add_note(f"{text}\n{notice['output']}".strip())
    raise error


def _share(arms: Sequence[dict[str, Any]], kind: str, shared: object) -> None:
    """Gives each of optimize's params, grid or ranges to the functions that take it and lack one of their own."""
    if not isinstance(shared, Mapping):
        raise PortfolioError(f"{kind} must be a dict")
    for key, value in shared.items():
        takers = [arm for arm in arms if "function" in arm and takes(arm["function"], key)]
        if not takers:
            raise PortfolioError(f"{kind}: no function has a parameter {key!r}")
        if kind == "grid" and hasattr(value, "__next__"):
            value = list(value)
        for arm in takers:
            if not any(key in items_of(arm, own) for own in PARAM_KEYS):
                arm[kind] = {**items_of(arm, kind), key: value}


class _Study:
    """A dict on its way to the binary: its functions become residents, and its other objects become files."""

    def __init__(self, portfolio: Mapping[str, Any], store: Path, scratch: Path) -> None:
        self.keys = without_none(portfolio)
        self.functions: dict[str, Function] = {}
        self.arms: list[Params] = []
        self._store, self._scratch = store, scratch
        self._instances: Mapping[str, object] = {}
        self._opaque: list[str] = []
        self._is_named = "name" in self.keys

        for arm in arms_of(self.keys):
            self.arms.append(self._add_function(arm) if "function" in arm else Params(arm))
        self.keys["arms"] = [params.arm for params in self.arms]
        if isinstance(self.keys.get("instances"), Mapping):
            self._write_instances(self.keys["instances"])
        grids = {marker: function.grid_digests for marker, function in self.functions.items()}
        if not self._is_named:
            self.keys["name"] = self._default_name(grids)
        elif self._opaque:
            say(f"jackpot cannot see changes in {self._opaque[0]}: after one, pass fresh=True.")
        self.keys = with_files(self.keys, scratch)
        self.reads = Reads(store, str(self.keys["name"]), grids)

    def load_instance(self, path: str) -> object:
        return self._instances.get(os.path.basename(path), path)

    def must_start_over(self) -> bool:
        """Whether the stored study is outdated. One that the user has named is never replaced unasked."""
        changed = self.reads.changed()
        if not self._is_named:
            if changed:
                say(f"{changed}, so the study starts over.")
            return bool(changed)
        if not self.functions or not self._store.exists():
            return False
        stored = call(Source(str(self.keys["name"]), f"--dir={self._store}", [], True).args("status", "--json"))
        if not stored.stdout:
            if stored.status != _EXIT_FAILED:
                raise stored.error()
            return bool(changed)  # There is no such study.
        status = stored.json()
        for best in filter(None, (row["best"] for row in status.get("instances", [status]))):
            if changed:
                cause = changed
            elif (marker := best["params"].get(MARKER)) and marker not in self.functions:
                cause = f"the best is from {best['arm']}, which is gone, or whose code or data has changed"
            else:
                continue
            raise PortfolioError(
                f"study {status['name']}: {cause}. Pass fresh=True to start over, or give another name"
            )
        return bool(changed)

    def _add_function(self, arm: dict[str, Any]) -> Params:
        if clash := {"command", "resident", "solver"} & set(arm):
            raise PortfolioError(f"an arm has either a function or a {clash.pop()}")
        if "name" not in arm:
            arm["name"] = name_of(arm["function"])
            if any(params.name == arm["name"] for params in self.arms):
                arm["name"] += f"-{len(self.arms) + 1}"
        function = Function(arm, in_set="instances" in self.keys)
        function.params.arm["resident"] = RESIDENT
        self.functions[function.marker] = function
        self._opaque += [what for fingerprint in function.fingerprints for what in fingerprint.opaque]
        if any(fingerprint.has_own_generator for fingerprint in function.fingerprints):
            say(
                f"{function.name} reaches a random generator that was made outside it, so all slots draw the same "
                "numbers from it. Make it inside the function, from its seed."
            )
        return function.params

    def _default_name(self, grids: object) -> str:
        """Another problem gets another name, so an edit starts a new study, and undoing it resumes the old."""
        problem = {key: self.keys[key] for key in sorted(self.keys) if key not in (*_RESUMABLE, "start")}
        content = to_json(problem)
        self.keys |= json.loads(content.decode(errors="surrogateescape"))  # Any iterator among them is now used up.
        content += Fingerprint(["instances" in self.keys, self.keys.get("start"), grids]).digest.encode()
        if self._opaque:
            say(f"jackpot cannot see changes in {self._opaque[0]}, so this study resumes only if you give it a name.")
            content += secrets.token_bytes()
        first = self.arms[0].name[:40] if self.arms else ""
        return f"{first or 'study'}-{hashlib.sha256(content).hexdigest()[:12]}"

    def _write_instances(self, instances: Mapping[object, object]) -> None:
        """Each object gets a file with its fingerprint, by which the binary tells when it has changed."""
        if len(self.functions) < len(self.arms):
            raise PortfolioError("instances: only functions can take a dict of objects; other arms need files")
        self._instances = {str(name): instance for name, instance in instances.items()}
        (folder := self._scratch / "instances").mkdir()
        for name, instance in self._instances.items():
            if not name or name.startswith(".") or "/" in name or name.endswith(".access"):
                raise PortfolioError(
                    f"instances: {name!r} must be fit for the name of a file, and not start with a dot"
                )
            fingerprint = Fingerprint(instance)
            self._opaque += fingerprint.opaque
            (folder / name).write_text(fingerprint.digest)
        self.keys["instances"] = glob.escape(str(folder))
