"""Reads a study's best and its history."""

import functools
import io
import math
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jackpot import _solutions
from jackpot._binary import Error, call
from jackpot._function import MARKER, PREFIX
from jackpot._params import Params, items_of, params_of

if TYPE_CHECKING:
    import pandas

_INPUTS = ("{instance}", "{best}", "{incumbent}")


class NoSolution(Error):
    """A study has no solution: none was found, or there is none. `result` has its status and its history."""

    def __init__(self, message: str, result: "Result") -> None:
        super().__init__(message)
        self.result = result


@dataclass(frozen=True)
class Source:
    """Where a study is stored, and how to read what it holds."""

    name: str
    target: str
    """The flag --dir or --access, with its value."""
    arms: Sequence[Params]
    trusted: bool

    def args(self, command: str, *flags: str) -> list[str]:
        return [command, self.target, *flags, "--", self.name]

    def status(self) -> dict[str, Any]:
        return call(self.args("status", "--json")).json()

    def following(self, status: dict[str, Any]) -> "Source":
        """The study that had this status, which a fresh one of the same name may have turned into NAME.1."""
        listed = call(["status", self.target, "--list", "--json"]).json()["studies"]
        same = [
            study
            for study in listed
            if re.fullmatch(rf"{re.escape(self.name)}(\.\d+)?", study["name"]) and study["seed"] == status["seed"]
        ]
        if not same:
            raise Error(f"study {self.name} has been deleted")
        same.sort(key=lambda study: study["compute_seconds"] != status["compute_seconds"])  # A seed may be fixed.
        return replace(self, name=same[0]["name"])

    def result(self, status: dict[str, Any]) -> "Result":
        """Fetches the solutions, with the bests that they belong to: a running study may have moved on."""
        if not (status["best"] or "instances" in status):
            return Result(self, status, status, None)
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "out")
            fetched = call(self.args("best", "--json", f"--out={out}")).json()
            if "instances" not in status:
                status = status | {"best": fetched}
                return Result(self, status, status, out.read_bytes() if out.exists() else None)
            whole = Result(self, fetched, fetched, None)
            for row in fetched["instances"]:
                content = (out / f"{row['name']}.sol").read_bytes() if row["best"] else None
                whole.instances[row["name"]] = Result(self, fetched, row, content)
            return whole

    def history(self, *flags: str) -> "pandas.DataFrame":
        import pandas

        exported = call(self.args("export", *flags))
        if exported.status != 0:
            raise exported.error()
        frame = pandas.read_csv(
            io.BytesIO(exported.stdout),
            dtype={"instance": str, "arm": str, "value": float, "seconds": float},
            keep_default_na=False,
            na_values=[""],
            float_precision="round_trip",
        )
        for column in {"instance", "arm"} & set(frame.columns):
            # The export puts a quote before a name that a spreadsheet would take for a formula.
            names = frame[column].astype("category")
            frame[column] = names.cat.rename_categories(
                lambda name: name[1:] if name.startswith(("'=", "'+", "'-", "'@")) else name
            )
        names_of_arms = frame["arm"].cat.categories
        grids = pandas.DataFrame([params_of(self.arms, arm).grid_of(arm) for arm in names_of_arms])
        for key in grids.columns:
            values = grids[key].take(frame["arm"].cat.codes.to_numpy()).reset_index(drop=True)
            column = f"{{{key}}}" if key in ("instance", "arm", "seed", "value", "seconds", "outcome") else key
            frame[column] = frame[column].combine_first(values) if column in frame else values
        return frame


class Result:
    """The best pull of a study. For a set, `instances` has one Result for each instance."""

    def __init__(self, source: Source, status: dict[str, Any], row: dict[str, Any], content: bytes | None) -> None:
        self._source, self._row, self._content = source, row, content
        self.status = status
        """All that `jackpot status --json` prints."""
        self.name: str = row["name"]
        """The study's name, or the instance's."""
        self.end_reason: str = row["end_reason"]
        """Such as "time", "target" or "proved"; "stopped" after Ctrl-C; empty while the study runs."""
        self.pulls: int = row["pulls"]
        self.instances: dict[str, Result] = {}

    @property
    def found(self) -> bool:
        """Whether there is a solution; in a set, for any instance."""
        return bool(self._row["best"]) or any(instance.found for instance in self.instances.values())

    @property
    def value(self) -> float:
        """NaN where there is no solution, and under the goal satisfy."""
        value = self._best.get("value")
        return math.nan if value is None else float(value)

    @functools.cached_property
    def solution(self) -> Any:  # noqa: ANN401
        """The object that a function returned, or the text that a command wrote."""
        if not self._best or self._content is None:
            return None
        return _solutions.decode(self._content, trusted=self._source.trusted)

    @property
    def params(self) -> dict[str, Any]:
        """The values of the params, the grid and the ranges that ran."""
        params = params_of(self._source.arms, self.arm)
        # These describe the study, and no choice of the pull.
        inputs = {key for key, text in items_of(params.arm, "params").items() if text in _INPUTS} | {MARKER}
        texts = self._best.get("params", {})
        return params.decode({key.removeprefix(PREFIX): text for key, text in texts.items() if key not in inputs})

    @property
    def arm(self) -> str:
        return str(self._best.get("arm", ""))

    @property
    def seed(self) -> int:
        """Zero where no pull gave the best, as for a start solution."""
        return self._best.get("seed") or 0

    def at_rank(self, rank: int) -> "Result":
        """One of the solutions that `keep` asks for, as the study has them now. The best has rank 1."""
        source = self._source.following(self.status)
        instance = [] if self._row is self.status else [f"--instance={self.name}"]
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "out")
            fetched = call(source.args("best", "--json", f"--rank={rank}", f"--out={out}", *instance))
            if fetched.status != 0:
                raise fetched.error()
            row = self._row | {"best": fetched.json()}
            content = out.read_bytes() if out.is_file() else None
        return Result(self._source, self.status if instance else row, row, content)

    def history(self) -> "pandas.DataFrame":
        """One row for each pull, with a column for each key of the grids and the ranges. It needs pandas."""
        return self._source.following(self.status).history(
            *([] if self._row is self.status else [f"--instance={self.name}"])
        )

    def __repr__(self) -> str:
        fields = ("name", "instances") if self.instances else ("value", "arm", "seed", "params")
        return f"Result({', '.join(f'{field}={getattr(self, field)!r}' for field in fields)})"

    @property
    def _best(self) -> dict[str, Any]:
        if self.instances:
            raise Error(f"{self.name} is a set, so each of its `instances` has a best of its own")
        return self._row["best"] or {}
