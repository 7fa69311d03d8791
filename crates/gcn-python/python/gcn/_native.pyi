from collections.abc import Mapping
from typing import TypeAlias, final

from ._results import (
    CodeObject,
    Diagnostic,
    Finding,
    Fixed,
    Instruction,
    Linked,
    Output,
    Replaced,
    Report,
    Source,
)

__all__ = [
    "VERSION",
    "Instructions",
    "assemble",
    "build",
    "bundle",
    "check",
    "diff",
    "disassemble",
    "dump",
    "explain",
    "fix",
    "inspect",
    "instructions",
    "link",
    "link_with_map",
    "list_targets",
    "make_baseline",
    "recover_source",
    "replace_in",
    "sarif",
    "thin_archive_members",
]

_Input: TypeAlias = tuple[str, bytes]
_Source: TypeAlias = tuple[str | None, bytes]
_Keywords: TypeAlias = Mapping[str, object]

VERSION: str

@final
class Instructions:
    def __iter__(self) -> Instructions: ...
    def __next__(self) -> Instruction: ...

def assemble(source: _Source, given: _Keywords) -> Output: ...
def build(source: _Source, given: _Keywords) -> Output: ...
def fix(source: _Source, given: _Keywords) -> Fixed: ...
def link(inputs: list[tuple[_Input, bool]], given: _Keywords) -> Output: ...
def link_with_map(inputs: list[tuple[_Input, bool]], given: _Keywords) -> Linked: ...
def thin_archive_members(file: bytes) -> list[str] | None: ...
def bundle(inputs: list[_Input], given: _Keywords) -> Output: ...
def replace_in(file: _Input, new: _Input, given: _Keywords) -> Replaced: ...
def inspect(file: _Input) -> tuple[CodeObject, ...]: ...
def recover_source(file: _Input) -> Source: ...
def check(file: _Input, given: _Keywords) -> tuple[Finding, ...]: ...
def make_baseline(files: list[_Input], given: _Keywords) -> Output: ...
def sarif(files: list[_Input], given: _Keywords) -> Report: ...
def disassemble(file: _Input, given: _Keywords) -> Report: ...
def dump(file: _Input, given: _Keywords) -> Report: ...
def diff(old: _Input, new: _Input, given: _Keywords) -> Report: ...
def instructions(file: _Input, given: _Keywords) -> tuple[Instructions, tuple[Diagnostic, ...]]: ...
def explain(name: str, given: _Keywords) -> str: ...
def list_targets() -> str: ...
