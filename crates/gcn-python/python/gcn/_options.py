"""The keyword options, as types. `None` stands for the default, and one value stands for a list of one."""

import os
from collections.abc import Iterable, Mapping
from typing import Literal, SupportsFloat, TypeAlias, TypedDict

from ._inputs import Contents, Input

Names: TypeAlias = str | Iterable[str] | None
PathName: TypeAlias = str | os.PathLike[str]
Syntax: TypeAlias = Literal["llvm-3.8", "llvm-16", "llvm-22", "llvm-24"]
View: TypeAlias = Literal[
    "file_header",
    "summary",
    "kernels",
    "program_headers",
    "sections",
    "symbols",
    "dynamic_symbols",
    "relocations",
    "dynamic_relocations",
    "notes",
    "contents",
    "disassembly",
    "control_flow",
    "liveness",
    "check",
]


class _RuleOptions(TypedDict, total=False):
    allow: Names
    warn: Names
    deny: Names


class CheckOptions(_RuleOptions, total=False):
    """What to do about each kind of finding. Names are those of rules, `all`, `strict` and `performance`.

    allow: the findings to leave out.
    warn: those to report though they are left out by default.
    deny: those that are errors.
    baseline: known findings to leave out: a path, or the contents that `make_baseline` gives.
    """

    baseline: Input | None


class AssembleOptions(CheckOptions, total=False):
    """The options of `build`, `assemble` and `fix`.

    target: a target ID such as `gfx90a:xnack-`. Without it, the source must name its target.
    features: such as `+wavefrontsize64`, as for `--mattr`.
    triple: such as `amdgcn-amd-amdpal`. Without it, the source decides, or else `amdgcn-amd-amdhsa`.
    code_object_version: from 1 to 6. Without it, the source decides, or else 6.
    syntax: whose reading to take where releases of LLVM differ.
    symbols: the symbols to define before the first line, as with `--defsym`: integers and finite floats.
    name: what diagnostics call the source, and where it is taken to lie. By default its path, or `<source>`.
    includes: the contents of files to include, by their names as the source writes them.
    include_folders: as for `-I`. Without it, a source that is not a file opens no files.
    preprocess: whether the C preprocessor runs first. By default it does if the name ends in `.S`.
    defines, undefines, preludes: the preprocessor's `-D`, `-U` and `-include`.
    debug_info, dwarf5, compilation_folder, path_prefixes: `-g`, `-gdwarf-5`, and the paths in debug information.
    check: report the checker's findings as warnings. `warn`, `deny` and `baseline` imply it.
    baseline: known findings to leave out, as in `CheckOptions`. `fix` takes none.
    allow, warn, deny: the rules to lift, to add, and to make errors.
    insert_waits: insert the waits and the padding that the code lacks.
    error_limit: stop after so many errors; 0 for never. By default 20.
    fatal_warnings, no_warnings: make warnings errors, or leave them out.
    max_nesting, max_expansion, max_output: where a runaway source is stopped, as in `gcn-as`.
    threads: the most that a large source may use. By default only the caller's.
    """

    target: str | None
    features: Names
    triple: str | None
    code_object_version: int | None
    syntax: Syntax | None
    symbols: Mapping[str, SupportsFloat] | None
    name: PathName | None
    includes: Mapping[str, Contents] | None
    include_folders: PathName | Iterable[PathName] | None
    preprocess: bool | None
    defines: Mapping[str, str | float] | None
    undefines: Names
    preludes: PathName | Iterable[PathName] | None
    debug_info: bool
    dwarf5: bool
    compilation_folder: PathName | None
    path_prefixes: Mapping[str, str] | None
    check: bool
    insert_waits: bool
    error_limit: int | None
    fatal_warnings: bool
    no_warnings: bool
    max_nesting: int | None
    max_expansion: int | None
    max_output: int | None
    threads: int | None


class LinkOptions(TypedDict, total=False):
    """The options of `link`, with their names in `gcn-ld`.

    kind: what to make; by default a code object. The others are `-shared`, `-pie` and `-r`.
    allow_undefined: leave undefined symbols for the loader to find. Otherwise they are errors.
    report_undefined: report undefined symbols as this, whatever else is set.
    force: `--noinhibit-exec`.
    required: `-u`.
    symbolic: `-Bsymbolic` and `-Bsymbolic-functions`.
    discard: which local symbols to leave out: `-x`, `-X`.
    build_id: `True` for `--build-id`, the size of a hash up to 20, or the bytes themselves.
    bind_now, no_relro, text_relocations, executable_stack: `-z` with `now`, `norelro`, `notext`, `execstack`.
    separate_code, max_page_size, common_page_size: the keywords of `-z` with these names.
    export_dynamic, entry, allow_multiple_definition, gc_sections, strip_debug, strip_all, hash_style, soname: the
        options with these names.
    """

    kind: Literal["code_object", "shared", "pie", "relocatable"]
    allow_undefined: bool
    report_undefined: Literal["error", "warning"] | None
    force: bool
    export_dynamic: bool
    entry: str | None
    required: Names
    allow_multiple_definition: bool
    symbolic: Literal["none", "functions", "all"]
    gc_sections: bool
    strip_debug: bool
    strip_all: bool
    discard: Literal["nothing", "merged_labels", "labels", "all"]
    build_id: bool | int | bytes | None
    hash_style: Literal["sysv", "gnu", "both"]
    soname: str | None
    bind_now: bool
    no_relro: bool
    text_relocations: bool
    executable_stack: bool
    separate_code: bool
    max_page_size: int | None
    common_page_size: int | None


class ReadOptions(TypedDict, total=False):
    """Which code to read, and how to decode it.

    indices, targets, kernels: only the code objects with these indices, or with a target or a kernel that matches one
        of these patterns, which can have `*` and `?`. `kernels` also leaves out the other kernels.
    sections, symbols, start_address, stop_address: only these parts of each.
    raw: the input is bare machine code for `target`.
    target, features, syntax: decode as this, whatever the file says.
    max_unpacked_size: the most bytes that a compressed bundle or section may unpack to. By default 4 GiB.
    threads: the most that a large input may use. By default only the caller's.
    """

    indices: int | Iterable[int] | None
    targets: Names
    kernels: Names
    sections: Names
    symbols: Names
    start_address: int | None
    stop_address: int | None
    raw: bool
    target: str | None
    features: Names
    syntax: Syntax | None
    max_unpacked_size: int | None
    threads: int | None


class BaselineOptions(ReadOptions, _RuleOptions, total=False):
    """`ReadOptions`, with the `allow`, `warn` and `deny` of `CheckOptions`."""


class SarifOptions(ReadOptions, CheckOptions, total=False):
    """`ReadOptions` and `CheckOptions`."""


class DiffOptions(ReadOptions, total=False):
    """`ReadOptions`, and what the text looks like.

    json: write JSON in place of text.
    demangle: show C++ names.
    """

    json: bool
    demangle: bool


class DisassembleOptions(DiffOptions, total=False):
    """`DiffOptions`, and what a listing looks like, with the names in `gcn-objdump`.

    all_sections, zeros, line_numbers: `-D`, `-z`, `-l`.
    jumps, colour, symbolize_operands: `--visualize-jumps`, `--color`, `--symbolize-operands`.
    hide_encodings, hide_addresses: `--no-show-raw-insn`, `--no-leading-addr`.
    """

    all_sections: bool
    zeros: bool
    line_numbers: bool
    jumps: bool
    colour: bool
    hide_encodings: bool
    hide_addresses: bool
    symbolize_operands: bool


class DumpOptions(DisassembleOptions, CheckOptions, total=False):
    """`DisassembleOptions` and `CheckOptions`, and what to show.

    views: the parts to show. With none: a summary, the kernels and the code, or the list of a container.
    html: in their place, the page of `gcn-objdump --html`.
    """

    views: View | Iterable[View] | None
    html: bool
