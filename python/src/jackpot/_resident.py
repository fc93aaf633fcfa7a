"""Answers the worker's requests with the user's functions, in a fork of the user's process."""

import contextlib
import json
import math
import operator
import os
import random
import reprlib
import signal
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, SupportsFloat

from jackpot import _solutions
from jackpot._failures import Failures
from jackpot._function import MARKER, PREFIX, Function

# Params must arrive as they were spelled, since the spelling names their values.
_parse = json.JSONDecoder(parse_int=str, parse_float=str).decode


@dataclass(frozen=True)
class Answer:
    """What a function returns where it has more to say than a value and a solution."""

    value: SupportsFloat | None
    solution: object = None
    proved: bool = False
    """Nothing better exists, which ends the study."""
    bound: SupportsFloat | None = None
    """A proven bound on the optimum."""


def progress(
    value: SupportsFloat | None = None, solution: object = None, *, bound: SupportsFloat | None = None
) -> None:
    """Reports from inside a long pull. A value with its solution counts at once, even if the pull is then stopped.

    It does nothing where the function is called outside a study.
    """
    if _current and _current.pid == os.getpid():
        _current.report(value, solution, bound)


def is_nothing(value: Any) -> bool:  # noqa: ANN401
    """Whether this says "no solution": None, False, NaN or an infinity, be it Python's or NumPy's."""
    if not isinstance(value, float) and getattr(value, "shape", None) == () and hasattr(value, "item"):
        value = value.item()
    return not math.isfinite(value) if isinstance(value, float) else value is None or value is False


def number(value: Any) -> int | float | None:  # noqa: ANN401
    """A value as JSON has it: None stands for no solution. A whole number stays exact."""
    if type(value) is int:
        return value
    if is_nothing(value):
        return None
    if not hasattr(value, "__float__"):
        raise TypeError(f"expected a number, a pair of a number and a solution, or None, not {reprlib.repr(value)}")
    if not isinstance(value, float):
        with contextlib.suppress(TypeError):
            return operator.index(value)
    return real if math.isfinite(real := float(value)) else None


def beats(goal: str, value: float, best: float | None) -> bool:
    return best is None or (value > best if goal.startswith("max") else value < best)


def value_of(goal: str, value: object, solution: object) -> object:
    """Under the goal satisfy, a solution is an answer, unless the value beside it says that it is none."""
    if goal != "satisfy" or solution is None:
        return value
    return None if is_nothing(solution) or (value is not None and is_nothing(value)) else 0


def flush(streams: Iterable[Any]) -> None:
    for stream in streams:
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()


class Resident:
    def __init__(
        self, functions: Mapping[str, Function], goal: str, load_instance: Callable[[str], object], failures: Failures
    ) -> None:
        self._functions, self._goal, self._load_instance, self._failures = functions, goal, load_instance, failures
        fingerprints = [fingerprint for function in functions.values() for fingerprint in function.fingerprints]
        self.outputs = [file for fingerprint in fingerprints for file in fingerprint.outputs]
        self.pid = 0
        self._answers: BinaryIO
        self._dir = ""
        # These are of the running pull.
        self._best: float | None = None
        self._reported: float | None = None
        # The last request's params, and what they stand for. A batch shares them.
        self._texts: dict[str, Any] = {}
        self._function: Function
        self._arguments: dict[str, Any]

    def serve(self, requests: int, answers: int, pull_dir: str) -> None:
        global _current
        _current, self.pid, self._dir = self, os.getpid(), pull_dir
        _seed_globals(None)  # All forks would otherwise draw the same numbers.
        with open(requests, "rb") as lines, open(answers, "wb") as self._answers:
            for line in lines:
                self._answers.write(self._answer(_parse(line.decode())))
                self._answers.flush()

    def report(self, value: object, solution: object, bound: object) -> None:
        news: dict[str, object] = {} if (proven := number(bound)) is None else {"bound": proven}
        if (reached := number(value_of(self._goal, value, solution))) is not None:
            if solution is not None and beats(self._goal, reached, self._best):
                news.update(progress=reached, solution=_solutions.encode(solution).decode())
                self._best = reached
            if beats(self._goal, reached, self._reported):
                news["progress"] = self._reported = reached
        if news:
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # A stop must not cut the line.
            try:
                self._answers.write(_line(news))
                self._answers.flush()
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def _answer(self, request: dict[str, Any]) -> bytes:
        seed, best = int(request["seed"]), request["best"]
        self._best, self._reported = None if best is None else float(best), None
        try:
            if request["params"] != self._texts:
                self._prepare(request["params"])
            function, arguments = self._function, self._arguments
            if function.incumbent_keys:  # Each pull gets a copy of its own to change.
                arguments = arguments | {key: self._load_incumbent(arguments[key]) for key in function.incumbent_keys}
            if function.takes_seed:
                returned = function.call(seed=seed, **arguments)
            else:
                _seed_globals(seed)
                returned = function.call(**arguments)
            return self._describe(seed, returned, None if best is None else float(best))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            shown = "".join(
                f", {key.removeprefix(PREFIX)}={text}" for key, text in request["params"].items() if key != MARKER
            )
            self._failures.add(error, f"{self._function.name}(seed={seed}{shown})")
            return _line({"seed": seed, "error": f"{type(error).__name__}: {error}"})
        finally:
            flush(self.outputs)  # Once it has answered, this process may be killed.

    def _prepare(self, params: dict[str, Any]) -> None:
        self._texts = {}
        self._function = function = self._functions[params[MARKER]]
        texts = {
            key.removeprefix(PREFIX): text if isinstance(text, str) else json.dumps(text)
            for key, text in params.items()
            if key != MARKER
        }
        self._arguments = function.params.decode(texts)
        for key in function.instance_keys:
            self._arguments[key] = self._load_instance(os.path.join(self._dir, texts[key]))
        self._texts = params

    def _load_incumbent(self, path: str) -> object:
        return _solutions.decode(Path(self._dir, path).read_bytes(), trusted=True)

    def _describe(self, seed: int, returned: object, best: float | None) -> bytes:
        value, solution = returned, None
        more: dict[str, object] = {}
        if isinstance(returned, Answer):
            value, solution = value_of(self._goal, returned.value, returned.solution), returned.solution
            more = {"proved": bool(returned.proved), "bound": number(returned.bound)}
        elif self._goal == "satisfy":
            value, solution = value_of(self._goal, None, returned), returned
        elif isinstance(returned, tuple) and len(returned) == 2:
            value, solution = returned
        # Without a solution of its own, the answer must not replace the one that `progress` has sent.
        to_beat = self._best if solution is None else best
        if (value := number(value)) is not None and beats(self._goal, value, to_beat):
            more["solution"] = _solutions.encode(solution).decode()
        if more or value is None:
            return _line({"seed": seed, "value": value, **more})
        return b'{"seed":%d,"value":%r}\n' % (seed, value)


_current: Resident | None = None


def _line(fields: Mapping[str, object]) -> bytes:
    return json.dumps(fields).encode() + b"\n"


def _seed_globals(seed: int | None) -> None:
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):  # NumPy 2 loads numpy.random only at its first use.
        numpy.random.seed(seed)
