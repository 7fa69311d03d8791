"""Strings, paths and buffers as the bytes that the native module takes."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

from . import _native
from ._results import CodeObject, Output

if sys.version_info >= (3, 12):
    from collections.abc import Buffer
elif TYPE_CHECKING:
    from typing_extensions import Buffer
else:
    Buffer = bytes | bytearray | memoryview

BytesLike: TypeAlias = Buffer
Contents: TypeAlias = str | Buffer | Output | CodeObject
Input: TypeAlias = Contents | os.PathLike[str] | os.PathLike[bytes]
Inputs: TypeAlias = Input | Iterable[Input] | Mapping[str, Input]


def _buffer(value: object) -> bytes | None:
    """Anything that can change is copied, since other threads run while it is read."""
    if isinstance(value, Output | CodeObject):
        return value.bytes
    if isinstance(value, bytes):
        return value
    try:
        view = memoryview(value)  # type: ignore[arg-type]
    except TypeError:
        return None
    with view:
        return view.tobytes()


def _required_buffer(value: object, expected: str) -> bytes:
    data = _buffer(value)
    if data is None:
        raise TypeError(f"expected {expected}, not {type(value).__name__}")
    return data


def _file(path: str | os.PathLike[str] | os.PathLike[bytes]) -> tuple[str, bytes]:
    with open(path, "rb") as file:
        return os.fsencode(path).decode(errors="replace"), file.read()


def contents(value: object, expected: str = "str or a bytes-like object") -> bytes:
    """A `str` is text."""
    return value.encode(errors="surrogateescape") if isinstance(value, str) else _required_buffer(value, expected)


def source(value: Input) -> tuple[str | None, bytes]:
    """The path of a source if it is a file, and its text."""
    if isinstance(value, os.PathLike):
        return _file(value)
    return None, contents(value, "a source as str, a bytes-like object or os.PathLike")


def binary(value: Input, name: str = "<input>") -> tuple[str, bytes]:
    """The name and the contents of a file that is not text, so that a `str` is its path."""
    if isinstance(value, str | os.PathLike):
        return _file(value)
    return name, _required_buffer(value, "a bytes-like object or a path")


def _named(values: Inputs) -> list[tuple[str, Input]]:
    if isinstance(values, Mapping):
        return list(values.items())
    if isinstance(values, str | os.PathLike):
        return [("<input 0>", values)]
    # Buffers can be iterated too.
    if (data := _buffer(values)) is not None:
        return [("<input 0>", data)]
    if not isinstance(values, Iterable):
        raise TypeError(f"expected bytes-like objects or paths, not {type(values).__name__}")
    return [(f"<input {index}>", value) for index, value in enumerate(values)]


def binaries(values: Inputs) -> list[tuple[str, bytes]]:
    """The same for one, for several, or for a mapping from their names."""
    return [binary(value, name) for name, value in _named(values)]


def objects(values: Inputs) -> list[tuple[tuple[str, bytes], bool]]:
    """As `binaries`, with a thin archive's members in its place. Each comes with whether it is such a member."""
    found = []
    for name, value in _named(values):
        file = binary(value, name)
        if isinstance(value, str | os.PathLike) and (members := _native.thin_archive_members(file[1])) is not None:
            folder = os.path.dirname(os.fsdecode(value))
            found += [(_file(os.path.join(folder, member)), True) for member in members]
        else:
            found.append((file, False))
    return found
