"""The library's functions."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from . import _inputs, _native
from ._inputs import Input, Inputs
from ._options import (
    AssembleOptions,
    BaselineOptions,
    BundleOptions,
    CheckOptions,
    DiffOptions,
    DisassembleOptions,
    DumpOptions,
    LinkOptions,
    ReadOptions,
    ReplaceOptions,
    SarifOptions,
)
from ._results import (
    CodeObject,
    Diagnostic,
    DiagnosticWarning,
    Diff,
    Error,
    Finding,
    Fixed,
    Instruction,
    Linked,
    Output,
    Replaced,
    Report,
    Source,
)

if sys.version_info >= (3, 11):
    from typing import Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack

Made = TypeVar("Made")


def _from_source(
    make: Callable[[tuple[str | None, bytes], AssembleOptions], Made], source: Input, options: AssembleOptions
) -> Made:
    try:
        return make(_inputs.source(source), options)
    except Error as error:
        if isinstance(source, str) and "\n" not in source and os.path.isfile(source):
            error.args = (f"{error}\nA str is the text of a source. For the file, pass pathlib.Path({source!r}).",)
        raise


def _warn(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        warnings.warn(DiagnosticWarning(diagnostic), stacklevel=3)


def build(source: Input, **options: Unpack[AssembleOptions]) -> Output:
    """Assembles and links a source. The result's `bytes` are ready for `hipModuleLoadData`.

    A `str` or a bytes-like object is the text. A path object is a file, which is read as `gcn-as` reads it: its
    includes are found beside it, and a `.S` goes through the C preprocessor.

    The commonest options are `target`, `symbols`, `include_folders`, `check` and `insert_waits`;
    `help(gcn.AssembleOptions)` has them all.

    >>> gcn.inspect(gcn.build("s_endpgm", target="gfx942"))[0].target
    'gfx942'
    """
    return _from_source(_native.build, source, options)


def assemble(source: Input, **options: Unpack[AssembleOptions]) -> Output:
    """Assembles a source to an object for `link`. It takes what `build` takes."""
    return _from_source(_native.assemble, source, options)


def fix(source: Input, **options: Unpack[AssembleOptions]) -> Fixed:
    """The source with the waits that it lacks, as from `gcn-as --fix`. No file is changed. It takes what `build` takes.

    >>> print(gcn.fix("global_load_dword v1, v[2:3], off\\nv_mov_b32 v0, v1", target="gfx90a"))
    global_load_dword v1, v[2:3], off
    s_waitcnt vmcnt(0)
    v_mov_b32 v0, v1
    """
    return _from_source(_native.fix, source, options)


def link(inputs: Inputs, **options: Unpack[LinkOptions]) -> Output:
    """Links objects, and the members that they need from archives, into a loadable code object.

    Each input is a bytes-like object, a result of `assemble` or a path. The keys of a mapping name them in diagnostics.
    `help(gcn.LinkOptions)` has the options.
    """
    return _native.link(_inputs.objects(inputs), options)


def link_with_map(inputs: Inputs, **options: Unpack[LinkOptions]) -> Linked:
    """As `link`. The result's `map` says where each section and symbol went."""
    return _native.link_with_map(_inputs.objects(inputs), options)


def bundle(inputs: Inputs, **options: Unpack[BundleOptions]) -> Output:
    """Packs code objects for different targets into an offload bundle, from which HIP picks one for its device.

    `compress=True` compresses it.
    """
    return _native.bundle(_inputs.binaries(inputs), options)


def replace_in(file: Input, new: Input, **options: Unpack[ReplaceOptions]) -> Replaced:
    """A copy of a bundle, an archive or a host library, with the code object `new` in place of its original.

    `new` must have the old one's kernels, with their arguments and their launches, its variables and its version.
    `allow` lifts these refusals by name, as `gcn-ld --allow` does. Without `index`, its target and its kernels choose
    the one to replace. No file is changed.
    """
    return _native.replace_in(_inputs.binary(file), _inputs.binary(new, "<new>"), options)


def inspect(file: Input) -> list[CodeObject]:
    """Each code object in a file, with its kernels: a bare one, or those in an archive, a bundle or a host library.

    Here and wherever else an input is not text, a `str` is a path.
    """
    return list(_native.inspect(_inputs.binary(file)))


def disassemble(file: Input, **options: Unpack[DisassembleOptions]) -> str:
    """The listing of `gcn-objdump -d`, for any file that `inspect` takes or, with `raw=True`, for bare machine code.

    `help(gcn.ReadOptions)` and `help(gcn.DisassembleOptions)` have the options. A warning is a `DiagnosticWarning`.
    """
    report = _native.disassemble(_inputs.binary(file), options)
    _warn(report.warnings)
    return report.text


def instructions(file: Input, **options: Unpack[ReadOptions]) -> Iterator[Instruction]:
    """The instructions that `disassemble` would list, each decoded when it is asked for.

    `help(gcn.ReadOptions)` has the options. A warning is a `DiagnosticWarning`.

    >>> [add] = gcn.instructions(bytes.fromhex("02870080"), raw=True, target="gfx942")
    >>> add.mnemonic, add.operands, add.reads, add.writes
    ('s_add_u32', ('s0', 's2', '7'), ('s2',), ('s0', 'scc'))
    """
    found, diagnostics = _native.instructions(_inputs.binary(file), options)
    _warn(diagnostics)
    return found


def recover_source(code_object: Input) -> Source:
    """Source that builds back to this one code object. The warnings name what it has lost."""
    return _native.recover_source(_inputs.binary(code_object))


def check(code_object: Input, **options: Unpack[CheckOptions]) -> list[Finding]:
    """The missing waits, hazards and wrong declarations in one code object. `inspect` gives those of a container.

    `allow`, `warn` and `deny` take the names of rules, and `baseline` leaves out the findings that it knows.
    `build(..., check=True)` reports at source lines instead.
    """
    return list(_native.check(_inputs.binary(code_object), options))


def make_baseline(files: Inputs, **options: Unpack[BaselineOptions]) -> Output:
    """The file of `gcn-objdump --check --write-baseline`, for one or more code objects or containers.

    >>> racy = gcn.build("ds_read_b32 v1, v0\\nv_mov_b32 v0, v1", target="gfx90a")
    >>> len(gcn.check(racy)), gcn.check(racy, baseline=gcn.make_baseline(racy))
    (1, [])
    """
    return _native.make_baseline(_inputs.binaries(files), options)


def sarif(files: Inputs, **options: Unpack[SarifOptions]) -> Report:
    """The log of `gcn-objdump --check --sarif`, for one or more code objects or containers."""
    return _native.sarif(_inputs.binaries(files), options)


def diff(old: Input, new: Input, **options: Unpack[DiffOptions]) -> Diff:
    """What differs between two code objects or containers. The result is true if anything does.

    `help(gcn.ReadOptions)` and `help(gcn.DiffOptions)` have the options.
    """
    report = _native.diff(_inputs.binary(old, "<old>"), _inputs.binary(new, "<new>"), options)
    return Diff(report.text, report.has_findings, report.warnings)


def dump(file: Input, **options: Unpack[DumpOptions]) -> Report:
    """What `gcn-objdump` prints for the `views` of a file, such as `kernels`, `symbols` and `notes`.

    With `json=True` the text is JSON, and with `html=True` a page for a browser.
    `help(gcn.DumpOptions)` has the options.
    """
    return _native.dump(_inputs.binary(file), options)


def explain(name: str, *, target: str | None = None) -> str:
    """The text of `gcn-as --explain`: a rule of the checker, or the forms of the instructions that match a pattern."""
    return _native.explain(name, {"target": target})


def list_targets() -> str:
    """The table of processors that `gcn-as --list-targets` prints."""
    return _native.list_targets()
