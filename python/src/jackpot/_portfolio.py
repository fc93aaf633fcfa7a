"""Writes a portfolio that is a dict as JSON, which the binary reads as YAML."""

import datetime
import functools
import json
import os
import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, SupportsFloat

from jackpot import _solutions
from jackpot._binary import PortfolioError

Portfolio = str | os.PathLike[str] | Mapping[str, Any]


def without_none(keys: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def arms_of(portfolio: Mapping[str, Any]) -> list[dict[str, Any]]:
    arms = portfolio.get("arms", [])
    listed = list(arms) if isinstance(arms, list | tuple) else [arms]
    for arm in listed:
        if not (isinstance(arm, Mapping) or callable(arm)):
            raise PortfolioError(f"an arm is a function or a dict, not {reprlib.repr(arm)}")
    return [without_none(arm) if isinstance(arm, Mapping) else {"function": arm} for arm in listed]


def with_files(portfolio: Mapping[str, Any], scratch: Path) -> dict[str, Any]:
    """Writes a start's solution that is an object to a file, and makes sure that the instances are files."""
    keys = dict(portfolio)
    start, instances = keys.get("start"), keys.get("instances", "")
    if isinstance(start, Mapping) and not isinstance(start.get("solution", ""), str | os.PathLike):
        (path := scratch / "start.sol").write_bytes(_solutions.encode(start["solution"]))
        keys["start"] = {**start, "solution": path}
    if isinstance(instances, Iterable) and not isinstance(instances, str):
        keys["instances"] = paths = list(instances)
        if isinstance(instances, Mapping) or not all(isinstance(path, str | os.PathLike) for path in paths):
            raise PortfolioError("instances: expected paths. Functions can also take objects, in a dict by their names")
    return keys


def to_json(portfolio: Mapping[str, Any]) -> bytes:
    fields = (
        f"{json.dumps(str(key))}: {json.dumps(value, ensure_ascii=False, default=functools.partial(_plain, key))}"
        for key, value in portfolio.items()
    )
    return f"{{{', '.join(fields)}}}".encode(errors="surrogateescape")


def _plain(key: str, value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():f}s"
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        return value.tolist()
    if isinstance(value, SupportsFloat):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise PortfolioError(f"{key}: expected numbers, text, lists or dicts, not {reprlib.repr(value)}")
