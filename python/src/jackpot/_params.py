"""A portfolio's params are text. This gives each Python value a label there, and takes it back."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sized
from typing import Any

from jackpot._fingerprint import Fingerprint

_LONGEST_LABEL = 60
_LITERAL = re.compile(r"true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
_PLACEHOLDER = re.compile(r"\{(seed|seconds|slots|instance|best|incumbent)\}")
_KINDS = ("command", "resident", "solver")


class Params:
    """The values behind one arm's params, grid and ranges."""

    def __init__(self, arm: Mapping[str, Any], *, hash_data: bool = False) -> None:
        """With hash_data, a label that leaves data out ends in a hash, by which the binary sees a change."""
        self._hash_data = hash_data
        self.name = str(arm.get("name", ""))
        # arm is the same arm with labels in place of values.
        self.arm = dict(arm)
        # hidden has the values that their labels do not describe in full, by key and label.
        self.hidden: dict[tuple[str, str], object] = {}
        self._values: dict[str, dict[str, object]] = {}
        self._grid_keys = list(items_of(arm, "grid"))
        self._is_whole = {key: _has_whole_steps(span) for key, span in items_of(arm, "ranges").items()}
        if any(kind in arm for kind in _KINDS):
            return  # Another program reads the text.
        if params := items_of(arm, "params"):
            self.arm["params"] = {key: self._label(key, value) for key, value in params.items()}
        if grid := items_of(arm, "grid"):
            self.arm["grid"] = {key: self._labels(key, values) for key, values in grid.items()}

    def decode(self, texts: Mapping[str, str]) -> dict[str, Any]:
        return {key: self._decode(key, text) for key, text in texts.items()}

    def grid_of(self, arm_name: str) -> dict[str, Any]:
        """The grid's values in the name of one of its arms."""
        pattern = re.escape(self.name) + "".join(f"/{re.escape(key)}=(.*)" for key in self._grid_keys)
        found = re.fullmatch(pattern, arm_name)
        return self.decode(dict(zip(self._grid_keys, found.groups(), strict=True))) if found else {}

    def _decode(self, key: str, text: str) -> object:
        if key in self._is_whole:
            return round(float(text)) if self._is_whole[key] else float(text)
        if text in self._values.get(key, ()):
            return self._values[key][text]
        return json.loads(text) if _LITERAL.fullmatch(text) else text

    def _labels(self, key: str, values: object) -> object:
        if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
            return values  # The binary says what is wrong.
        if isinstance(values, set | frozenset):
            values = sorted(values, key=repr)
        return [self._label(key, value) for value in values]

    def _label(self, key: str, value: object) -> str:
        if isinstance(value, str) and _PLACEHOLDER.fullmatch(value):
            return value
        known = self._values.setdefault(key, {})
        label = plain = _describe(value)
        if self._hash_data and _leaves_out_data(label, value):
            label += f"#{Fingerprint(value).digest[:12]}"
        if label in known and not (type(known[label]) is type(value) and repr(known[label]) == repr(value) == label):
            label = f"{label}#{len(known) + 1}"
        if label != plain or type(value) not in (bool, int, float, str) or not _spells(label, value):
            self.hidden[key, label] = value
        known[label] = value
        return label


def params_of(arms: Iterable[Params], arm_name: str) -> Params:
    """Finds the arm that is called so, or whose grid has one that is."""
    matching = [arm for arm in arms if f"{arm_name}/".startswith(f"{arm.name}/")]
    return max(matching, key=lambda arm: len(arm.name)) if matching else Params({})


def items_of(arm: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    """Takes what is no mapping for empty, which leaves the complaint to the binary."""
    items = arm.get(key)
    return items if isinstance(items, Mapping) else {}


def _has_whole_steps(span: object) -> bool:
    return isinstance(span, Mapping) and all(hasattr(span.get(key), "__index__") for key in ("from", "step"))


def _spells(label: str, value: object) -> bool:
    """Whether a reader of the label alone would get this value."""
    return (json.loads(label) if _LITERAL.fullmatch(label) else label) == value


def _leaves_out_data(label: str, value: object) -> bool:
    """A library's container, such as an array or a graph, may print only a summary."""
    is_container = isinstance(value, Sized) and not isinstance(value, str | list | tuple)
    return is_container or label == type(value).__name__


def _describe(value: object) -> str:
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, list | tuple | dict | set | frozenset) and len(value) > _LONGEST_LABEL:
        return type(value).__name__
    text = str(getattr(value, "__name__", value) if callable(value) else value)
    # Braces may be placeholders, and an address changes from run to run.
    if len(text) > _LONGEST_LABEL or not text.isprintable() or "{" in text or " at 0x" in text:
        return type(value).__name__
    return text
