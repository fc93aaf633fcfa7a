"""Hashes a function with all that it can reach, so that an edited one never resumes an old study.

Comments, line numbers and file names do not count. A library counts by its version and its installed files.
Where two equal things may hash differently, that only starts a study over; the reverse would be a wrong result.
"""

import builtins
import copyreg
import ctypes
import dis
import functools
import gc
import glob
import hashlib
import io
import marshal
import os
import pickle
import random
import sys
import types
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeGuard

_ATOMS = {type(None), bool, int, float, complex, str, bytes, type(...)}
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_CACHE = type(functools.cache(print))

# Objects of these modules hold no data of the problem: generators of random numbers, locks, logs and progress bars.
_STATELESS = (
    "random",
    "numpy.random",
    "_thread",
    "threading",
    "multiprocessing.synchronize",
    "logging",
    "tqdm",
    "_abc",
)


class Fingerprint:
    def __init__(self, root: object) -> None:
        # opaque names, in words, the data that could not be read.
        self.opaque: list[str] = []
        # outputs has the files that are open for writing.
        self.outputs: list[io.IOBase] = []
        self.has_own_generator = False
        self._hash = hashlib.sha256()
        # The objects are kept so that their ids are not used again.
        seen: dict[int, tuple[int, object]] = {}
        stack = [root]  # Recursion would overflow on a long chain of nodes.
        while stack:
            value = stack.pop()
            if type(value) in _ATOMS or (type(value) in (list, tuple) and set(map(type, value)) <= _ATOMS):  # type: ignore[call-overload]
                self._hash.update(marshal.dumps(value, 2))  # type: ignore[arg-type]  # Later versions depend on sharing.
            elif id(value) in seen:
                self._hash.update(b"@%d;" % seen[id(value)][0])
            else:
                seen[id(value)] = len(seen), value
                parts = self._parts(value)
                self._hash.update(f"<{type(value).__name__} {len(parts)}>".encode())
                stack.extend(parts)
        self.digest = self._hash.hexdigest()

    def _parts(self, value: Any) -> Sequence[object]:  # noqa: ANN401
        kind = type(value)
        if value is sys.modules:
            self.opaque.append("what sys.modules reaches")
            return []
        if kind in (list, tuple):
            return list(value)
        if kind in (dict, types.MappingProxyType):
            return [list(value), list(value.values())]
        if kind in (set, frozenset):
            return [sorted(value, key=repr)]
        if kind in (type({}.keys()), type({}.values()), type({}.items())):
            return [list(value)]
        if kind in (pickle.PickleBuffer, memoryview):
            view = value.raw() if kind is pickle.PickleBuffer else value.tobytes()
            return [hashlib.sha256(view).digest()]
        if value is globals or value is eval or value is exec:
            self.opaque.append(f"what {value.__name__}() reaches")
        parts = _code_parts(value)
        return self._object_parts(value) if parts is None else parts

    def _object_parts(self, value: object) -> Sequence[object]:
        kind = type(value)
        self.has_own_generator |= _is_own_generator(value)
        if _is_output(value):
            self.outputs.append(value)
            return []
        is_stateless = f"{kind.__module__}.".startswith(tuple(f"{name}." for name in _STATELESS))
        if is_stateless or value is sys.stdout or value is sys.stderr:
            return []
        if isinstance(value, ctypes.CDLL):
            return [value._name, hash_file(value._name)]
        wrapped = getattr(value, "__dict__", {}).get("__wrapped__")
        if wrapped and _is_library_module(kind.__module__) and not isinstance(value, functools.partial):
            # What a cache holds may have been read from a file. A compiler's wrapper, such as Numba's, holds nothing.
            cached = [item for item in gc.get_referents(value) if type(item) in _ATOMS or not callable(item)]
            return [wrapped, [item for item in cached if item is not value.__dict__] if kind is _CACHE else []]
        try:
            with warnings.catch_warnings(action="ignore"):
                reducer: Any = copyreg.dispatch_table.get(kind)
                reduced = reducer(value) if reducer else value.__reduce_ex__(5)
            if isinstance(reduced, str):  # A compiled function, or another object that is known by its name.
                return [reduced, _module_version(getattr(value, "__module__", None) or "")]
            return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]
        except Exception:
            if kind.__name__ != "_lru_list_elem":
                self.opaque.append(f"an object of type {kind.__qualname__}")
            # A writer, such as csv's, holds its file or a method of it.
            self.outputs += filter(_is_output, (getattr(item, "__self__", item) for item in gc.get_referents(value)))
            return [kind, getattr(value, "__dict__", None)]


def hash_file(path: str | None) -> str | None:
    try:
        with open(path or "", "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def is_library_file(path: str) -> bool:
    return path.startswith((_STANDARD_LIBRARY, os.path.dirname(__file__) + os.sep)) or "-packages/" in path


def _code_parts(value: object) -> Sequence[object] | None:
    """The parts of functions, classes and modules, which pickle would only name."""
    match value:
        case types.FunctionType():
            return _function_parts(value)
        case types.CodeType():
            counts = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount, value.co_flags
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable, counts]
        case types.MethodType():
            return [value.__func__, value.__self__]
        case types.ModuleType() if _is_library(vars(value)):
            return [_module_version(value.__name__)]
        case types.ModuleType():
            file = getattr(value, "__file__", None) or ".py"
            return [None if file.endswith(".py") else hash_file(file), _members(vars(value))]
        case type() if _is_library_module(value.__module__) and _is_exported(value):
            return [value.__qualname__, _module_version(value.__module__)]
        case type():
            return [value.__name__, value.__bases__, _members(vars(value))]
        case property():
            return [value.fget, value.fset]
        case staticmethod() | classmethod():
            return [value.__func__]
    return None


def _function_parts(function: types.FunctionType) -> Sequence[object]:
    closure = [gc.get_referents(cell) for cell in function.__closure__ or ()]  # A cell may be empty.
    if _is_library(function.__globals__):
        inner = vars(function).get("__wrapped__") or closure
        implementations = vars(function).get("registry")  # Those of singledispatch.
        return [function.__qualname__, _module_version(function.__globals__["__name__"]), inner, implementations]
    reached = dict(_reached(function.__code__, function.__globals__))
    return [function.__code__, function.__defaults__, function.__kwdefaults__, vars(function), closure, reached]


def _reached(code: types.CodeType, namespace: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """What a function's code, and the code nested in it, takes from outside by name."""
    for instruction in dis.get_instructions(code):
        name = instruction.argval
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in namespace and name != "__file__":
            yield name, namespace[name]
        elif instruction.opname == "LOAD_GLOBAL" and name in ("globals", "eval", "exec"):
            yield name, getattr(builtins, name)
        elif instruction.opname == "IMPORT_NAME" and name in sys.modules and not _is_library_module(name):
            yield f"import {name}", sys.modules[name]
    if "argv" in code.co_names:
        yield "sys.argv", sys.argv[1:]
    if {"sys", "modules"} <= set(code.co_names):
        yield "sys.modules", sys.modules
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _reached(constant, namespace)
        elif isinstance(constant, str) and constant.isidentifier() and {"environ", "getenv"} & set(code.co_names):
            yield f"${constant}", os.environ.get(constant)


def _members(namespace: Mapping[str, object]) -> dict[str, object]:
    """Leaves out Python's own bookkeeping, and keeps special methods."""
    return {
        name: member
        for name, member in namespace.items()
        if not name.startswith("__")
        or (isinstance(member, types.FunctionType | staticmethod) and "annotate" not in name)
    }


def _is_output(value: object) -> TypeGuard[io.IOBase]:
    mode = getattr(value, "mode", "r") if type(value).__module__ == "_io" else "r"
    return isinstance(mode, str) and "r" not in mode


def _is_own_generator(value: object) -> bool:
    """Whether it is a source of random numbers that no fork seeds anew, as it does the modules' own."""
    if isinstance(value, random.Random):
        return not isinstance(value, random.SystemRandom) and value is not vars(random)["_inst"]
    module = sys.modules.get("numpy.random")
    return bool(
        module and isinstance(value, module.Generator | module.RandomState) and value is not module.mtrand._rand
    )


def _is_exported(kind: type) -> bool:
    """False for a class that a library has made for its user, as make_dataclass does."""
    is_compiled = kind.__flags__ & 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
    return bool(is_compiled) or hasattr(sys.modules.get(kind.__module__), kind.__qualname__.partition(".")[0])


def _is_library(namespace: Mapping[str, Any]) -> bool:
    name, file = namespace.get("__name__", "__main__"), namespace.get("__file__")
    return name != "__main__" and (is_library_file(file) if file else name.partition(".")[0] in sys.stdlib_module_names)


def _is_library_module(name: str) -> bool:
    return name in sys.modules and _is_library(vars(sys.modules[name]))


def _module_version(name: str) -> str:
    package = name.partition(".")[0]
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    if package == __package__ or (package in sys.stdlib_module_names and is_library_file(file)):
        return name
    top = getattr(sys.modules.get(package), "__dict__", {})
    # An installer's record has the hash of every file, so it shows a package that was rebuilt under its old version.
    records = [
        hash_file(record)
        for folder in top.get("__path__", ())
        for record in glob.glob(f"{glob.escape(folder)}-*.dist-info/RECORD")
    ]
    return f"{name} {top.get('__version__')} {hash_file(file)} {records}"
