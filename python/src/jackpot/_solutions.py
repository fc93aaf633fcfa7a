"""Stores any Python object as a solution: as text or JSON where that is exact, and else as a pickle."""

import base64
import contextlib
import io
import json
import pickle
from typing import Any

from jackpot._binary import Error

_PICKLE = b"python-pickle:"
_JSON_SCALARS = {type(None), bool, int, float, str}
_to_json = json.JSONEncoder(separators=(",", ":")).encode


def encode(solution: object) -> bytes:
    """Returns UTF-8 from which decode gives an equal object of the same types."""
    with contextlib.suppress(RecursionError, ValueError):
        if (
            type(solution) is str
            and not (text := solution.encode()).startswith(_PICKLE)
            and _from_text(solution) is solution
        ):
            return text
        if _is_json(solution):
            return _to_json(solution).encode()
    try:
        pickled = pickle.dumps(solution, protocol=5)
        pickle.loads(pickled)
    except Exception as cause:
        raise TypeError(
            f"a solution must survive pickle, and this {type(solution).__name__} does not: {cause}"
        ) from cause
    return _PICKLE + base64.b64encode(pickled)


def decode(content: bytes, *, trusted: bool) -> Any:  # noqa: ANN401
    """Undoes encode. What another solver wrote comes back as text, or as bytes where it is not UTF-8."""
    if content.startswith(_PICKLE):
        unpickler = pickle.Unpickler if trusted else _PlainUnpickler
        return unpickler(io.BytesIO(base64.b64decode(content.removeprefix(_PICKLE)))).load()
    try:
        return _from_text(content.decode())
    except UnicodeDecodeError:
        return content


def _from_text(text: str) -> object:
    """Only JSON that is spelled as encode spells it counts as such, so a command's "42\\n" stays text."""
    with contextlib.suppress(RecursionError, ValueError):
        if _to_json(parsed := json.loads(text)) == text:
            return parsed
    return text


def _is_json(value: object) -> bool:
    if type(value) is list:
        return set(map(type, value)) <= _JSON_SCALARS or all(map(_is_json, value))
    if type(value) is dict:
        return set(map(type, value)) <= {str} and all(map(_is_json, value.values()))
    return type(value) in _JSON_SCALARS


class _PlainUnpickler(pickle.Unpickler):
    """Loads tuples, sets, bytes and the like. Any class could run code that a worker has chosen."""

    def find_class(self, module: str, name: str) -> None:
        raise Error(
            f"the solution is a pickle that calls {module}.{name}. If you trust every worker and client of this "
            "coordinator to run code here, pass trusted=True to connect"
        )
