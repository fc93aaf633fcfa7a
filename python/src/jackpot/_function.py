"""Turns a Python function into an arm."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from jackpot._binary import PortfolioError
from jackpot._fingerprint import Fingerprint
from jackpot._params import Params, items_of

# This param holds a function's fingerprint. It tells the resident what to call, and the binary when an arm has changed.
MARKER = "python-function"
PARAM_KEYS = ("params", "grid", "ranges")

# A parameter of one of these names gets that placeholder, unless it has a value or a default.
_PLACEHOLDERS = ("instance", "seconds", "slots", "best", "incumbent")
# A param may not have a placeholder's own name, so it gets this prefix on its way through the binary.
PREFIX = "python-"


class Function:
    def __init__(self, arm: Mapping[str, Any], *, in_set: bool) -> None:
        self.call: Callable[..., object] = arm["function"]
        self.name: str = arm["name"]
        signature = _signature(self.call)
        given = [key for kind in PARAM_KEYS for key in items_of(arm, kind)]
        filled = {
            name: f"{{{name}}}"
            for name, parameter in signature.parameters.items()
            if name in _PLACEHOLDERS
            and name not in given
            and (in_set if name == "instance" else parameter.default is parameter.empty)
        }
        self.takes_seed = takes(self.call, "seed") and "seed" not in given
        try:
            signature.bind(**dict.fromkeys([*given, *filled, *["seed"] * self.takes_seed]))
        except TypeError as cause:
            raise PortfolioError(
                f"{self.name}: {cause}. A function gets, by name, the seed and the keys of its params, grid and ranges"
            ) from None

        filled = {PREFIX + name: text for name, text in filled.items()}
        if not isinstance(fixed := arm.get("params", {}), Mapping):
            raise PortfolioError(f"{self.name}: params must be a dict")
        self.params = Params(
            {key: value for key, value in arm.items() if key != "function"} | {"params": {**fixed, **filled}}
        )
        labels = self.params.arm["params"]
        self.instance_keys = [key.removeprefix(PREFIX) for key, text in labels.items() if text == "{instance}"]
        self.incumbent_keys = [key.removeprefix(PREFIX) for key, text in labels.items() if text == "{incumbent}"]
        # A grid's values stay out of the marker, so that adding one changes no other arm.
        grid, hidden = items_of(self.params.arm, "grid"), self.params.hidden.items()
        whole = Fingerprint([self.name, self.call, [(key, value) for (key, _), value in hidden if key not in grid]])
        of_grid = {f"{key}={label}": Fingerprint(value) for (key, label), value in hidden if key in grid}
        # grid_digests has each KEY=LABEL of the grid, with an empty digest where the label says all.
        self.grid_digests = {
            f"{key}={label}": "" for key, listed in grid.items() if isinstance(listed, list) for label in listed
        } | {place: fingerprint.digest for place, fingerprint in of_grid.items()}
        self.fingerprints = [whole, *of_grid.values()]
        # The letter keeps the marker from being read as a number.
        self.marker = labels[MARKER] = "f" + whole.digest[:16]


def takes(function: Callable[..., object], key: str) -> bool:
    parameters = _signature(function).parameters
    return key in parameters or any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())


def name_of(function: object) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def _signature(function: Callable[..., object]) -> inspect.Signature:
    if not callable(function):
        raise PortfolioError(f"expected a function, not a {type(function).__name__}: pass it without calling it")
    try:
        return inspect.signature(function)
    except ValueError:  # A compiled function may have none.
        return inspect.signature(lambda **_: None)
