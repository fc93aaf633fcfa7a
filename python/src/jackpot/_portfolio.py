"""Writes a portfolio that is a dict as JSON, which the binary reads as YAML."""

import datetime
import json
import os
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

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


def to_json(portfolio: Mapping[str, Any]) -> bytes:
    return json.dumps(portfolio, ensure_ascii=False, default=_plain).encode(errors="surrogateescape")


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():f}s"
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise PortfolioError(f"a portfolio cannot hold a {type(value).__name__} here")
