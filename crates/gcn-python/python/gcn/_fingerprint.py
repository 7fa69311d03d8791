"""A digest of all that decides what a function returns, for the key of a cache."""

import builtins
import copyreg
import dis
import hashlib
import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType

# Modules whose functions depend on their arguments alone. The rest of the standard library can see the outside world.
_PURE_MODULES = {
    *("abc", "bisect", "builtins", "collections", "copy", "copyreg", "dataclasses", "difflib", "enum", "functools"),
    *("gcn", "heapq", "itertools", "json", "logging", "math", "operator", "re", "string", "struct", "textwrap"),
    *("reprlib", "types", "typing", "warnings"),
}
_IMPURE_BUILTINS = frozenset(["__import__", "eval", "exec", "globals", "input", "open"])
_PLAIN_TYPES = (type(None), type(...), bool, int, float, complex, str, bytes)
_UNBOUND = object()


def _is_standard(module_name: object) -> bool:
    """gcn counts as standard, since its release is in the key."""
    package = str(module_name).partition(".")[0]
    return package == "gcn" or package in sys.stdlib_module_names


def _is_pure(module_name: object) -> bool:
    return _is_standard(module_name) and str(module_name).partition(".")[0].lstrip("_") in _PURE_MODULES


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _cell_contents(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return _UNBOUND


def _contents(value: object) -> list[object] | None:
    """What a container or a buffer holds now, if it can be changed in place."""
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, list | set | deque):
        return [*value]
    try:
        return [memoryview(value).tobytes()]  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None


def _are_same(first: list[object] | None, second: list[object] | None) -> bool:
    if first is None or second is None or len(first) != len(second):
        return False
    return all(a is b or type(a) is bytes is type(b) and a == b for a, b in zip(first, second, strict=True))


class Fingerprint:
    """Covers a function's code and defaults, and the variables, functions, classes and modules that it names."""

    def __init__(self, function: object) -> None:
        self.is_complete = True
        """False if the function uses something that cannot be followed, such as a file or native code."""
        self._hash = hashlib.sha256(sys.version.encode())
        # Each value is kept with its number, so that no other can take its id.
        self._seen: dict[int, tuple[int, object]] = {}
        self._variables: list[tuple[Callable[[], object], object]] = []
        self._containers: list[tuple[object, list[object] | None]] = []
        self._attributes: dict[str, None] = {}
        self._modules: list[ModuleType] = []
        self._computes_attributes = False
        try:
            self._add(function)
            self._add_modules()
        except RecursionError:
            self.is_complete = False
        self._seen.clear()
        self.digest = self._hash.hexdigest()

    def is_current(self) -> bool:
        """Whether each variable and each container still holds the objects that it did. This is quick."""
        are_kept = all(_are_same(_contents(container), held) for container, held in self._containers)
        return are_kept and all(read() is value for read, value in self._variables)

    def accept_changes(self) -> None:
        """Takes what the variables now hold for current. A function that counts its calls has not changed."""
        self._variables = [(read, read()) for read, _ in self._variables]
        self._containers = [(container, _contents(container)) for container, _ in self._containers]

    def _put(self, *parts: object) -> None:
        self._hash.update(ascii(parts).encode())

    def _add_all(self, *values: object) -> None:
        self._put(len(values))
        for value in values:
            self._add(value)

    def _add_variable(self, read: Callable[[], object]) -> None:
        value = read()
        self._variables.append((read, value))
        self._add(value)

    def _add(self, value: object) -> None:
        if value is _UNBOUND:
            return self._put("unbound")
        if type(value) in _PLAIN_TYPES:
            return self._put("plain", value)
        if id(value) in self._seen:
            return self._put("again", self._seen[id(value)][0])
        self._seen[id(value)] = len(self._seen), value
        self._put(type(value).__qualname__)
        if (held := _contents(value)) is not None:
            self._containers.append((value, held))
        if type(value) is tuple or type(value) is list:
            self._add_all(*value)
        elif type(value) is set or type(value) is frozenset:
            self._add_all(*sorted(value, key=repr))
        elif type(value) is dict:
            self._add_all(*value.items())
        elif isinstance(value, CodeType):
            self._put(value.co_code, value.co_names, value.co_varnames, value.co_freevars, value.co_flags)
            self._put(value.co_argcount, value.co_kwonlyargcount, getattr(value, "co_exceptiontable", None))
            self._add_all(*value.co_consts)
        elif isinstance(value, ModuleType):
            self._add_module(value)
        elif isinstance(value, FunctionType):
            self._add_function(value)
        elif isinstance(value, type):
            self._add_class(value)
        elif isinstance(value, BuiltinFunctionType) and isinstance(value.__self__, ModuleType | None):
            self._add_by_name(value.__module__ or "builtins", value.__qualname__)
        elif isinstance(value, property):
            self._add(value.fget)
        elif isinstance(value, staticmethod | classmethod):
            self._add(value.__func__)
        else:
            self._add_instance(value)
        return None

    def _add_by_name(self, module_name: object, name: str) -> None:
        self._put(module_name, name)
        self.is_complete &= _is_pure(module_name) and name not in _IMPURE_BUILTINS

    def _add_module(self, module: ModuleType) -> None:
        if _is_standard(module.__name__):
            self._add_by_name(module.__name__, "")
        else:
            self._modules.append(module)

    def _add_modules(self) -> None:
        """Adds each attribute of a module whose name any of the code uses. That can bring in more of both."""
        done: set[tuple[int, str]] = set()
        while left := [
            (module, name)
            for module in self._modules
            for name in self._attributes
            if name in vars(module) and (id(module), name) not in done
        ]:
            for module, name in left:
                done.add((id(module), name))
                self._put(module.__name__, name)
                self._add_variable(partial(vars(module).get, name, _UNBOUND))
        if any(self._computes_attributes or "__getattr__" in vars(module) for module in self._modules):
            self.is_complete = False

    def _add_function(self, function: FunctionType) -> None:
        # A decorator copies `__module__`, so only the globals say whose code this is.
        home = function.__globals__.get("__name__")
        if _is_standard(home):
            self._add_by_name(home, function.__qualname__)
            return self._add(vars(function))
        self._add_all(function.__code__, function.__defaults__, function.__kwdefaults__, vars(function))
        for cell in function.__closure__ or ():
            self._add_variable(partial(_cell_contents, cell))
        instructions = list(_instructions(function.__code__))
        for index, instruction in enumerate(instructions):
            name = instruction.argval
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                self._add_variable(partial(function.__globals__.get, name, _UNBOUND))
                if name not in function.__globals__ and hasattr(builtins, name):
                    self._add_by_name("builtins", name)
                    self._computes_attributes |= name in ("getattr", "vars")
            elif instruction.opname == "IMPORT_NAME":
                is_absolute = instructions[index - 2].argval == 0
                self.is_complete &= is_absolute and _is_pure(name)
            elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_CONST") and isinstance(name, str):
                self._attributes[name] = None
                self._computes_attributes |= name == "__dict__"
        return None

    def _add_class(self, cls: type) -> None:
        is_native = not cls.__flags__ & 1 << 9  # Py_TPFLAGS_HEAPTYPE
        if is_native or _is_standard(cls.__module__):
            return self._add_by_name(cls.__module__, cls.__qualname__)
        self._add_all(*cls.__bases__)
        for name, member in vars(cls).items():
            # Python and its decorators keep their own books under names such as `__dict__` and `_abc_impl`.
            if callable(member) or isinstance(member, classmethod) or not name.startswith(("__", "_abc_")):
                self._put(name)
                self._add_variable(partial(vars(cls).get, name, _UNBOUND))
        return None

    def _add_instance(self, value: object) -> None:
        """Adds what pickling would keep of it."""
        self._add(type(value))
        reduce = copyreg.dispatch_table.get(type(value))
        try:
            parts = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:  # noqa: BLE001 (a class can refuse with any exception)
            self.is_complete = False
            return
        if isinstance(parts, str):
            # It is pickled by its name, as a function under `functools.cache` is.
            self.is_complete &= hasattr(value, "__wrapped__")
            self._add(getattr(value, "__wrapped__", None))
            return
        self._add_all(*(list(part) if isinstance(part, Iterator) else part for part in parts))
        attributes = getattr(value, "__dict__", {})
        self._variables += [(partial(attributes.get, name, _UNBOUND), held) for name, held in attributes.items()]
