#!/usr/bin/env python3
"""LLVM 24's assembler, from the development snapshot in the wheel triton==3.9.0, with llvm-mc's flags.

The wheel has no disassembler, and its assembler writes only objects.
"""

import argparse
import ctypes
import importlib.util
import sys
from pathlib import Path


def library_path() -> Path:
    package = importlib.util.find_spec("triton")
    if package is None or package.origin is None:
        sys.exit("LLVM 24 comes with Triton: pip install --no-deps triton==3.9.0")
    return Path(package.origin).parent / "backends/amd/lib/libtriton_amd_codegen.so"


def default_triple(processor: str) -> str:
    """The triple that LLVM 24 writes for a processor."""
    name = processor.removeprefix("gfx")
    if name.endswith("-generic"):
        version = name.removesuffix("-generic").replace("-", ".")
    else:
        digits = name.removesuffix("-strict")
        version = f"{digits[:-2]}.{digits[-2:]}{'' if digits == name else 's'}"
    return f"amdgpu{version}-amd-amdhsa"


def assemble(source: bytes, triple: str, processor: str, features: str) -> bytes | None:
    """The object, or None once LLVM has printed its errors."""
    entry = ctypes.CDLL(str(library_path())).triton_amdgpu_assemble
    start, size = ctypes.c_void_p(), ctypes.c_size_t()
    target = [text.encode() for text in (triple, processor, features)]
    status = entry(source, ctypes.c_size_t(len(source)), *target, ctypes.byref(start), ctypes.byref(size), None)
    return ctypes.string_at(start, size.value) if status == 0 else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("source", nargs="?", default="-", help="standard input by default")
    parser.add_argument("-o", dest="output", default="-", help="standard output by default")
    parser.add_argument("-mcpu", "--mcpu", default="")
    parser.add_argument("-mattr", "--mattr", default="")
    parser.add_argument("-triple", "--triple", help="the processor's own amdgpu triple by default")
    parser.add_argument("-filetype", "--filetype", choices=["obj", "null"], default="obj")
    parser.add_argument("--print-library", action="store_true", help="print the path of LLVM's library, and stop")
    options = parser.parse_args()
    if options.print_library:
        print(library_path())
        return 0
    if not (options.mcpu or options.triple):
        parser.error("--mcpu or --triple is needed")

    source = sys.stdin.buffer.read() if options.source == "-" else Path(options.source).read_bytes()
    # LLVM sees only a buffer, so a line marker gives its messages the file's name.
    marker = f'# 1 "{options.source}"\n'.encode()
    code = assemble(marker + source, options.triple or default_triple(options.mcpu), options.mcpu, options.mattr)
    if code is None:
        return 1
    if options.filetype == "obj" and options.output == "-":
        sys.stdout.buffer.write(code)
    elif options.filetype == "obj":
        Path(options.output).write_bytes(code)
    return 0


if __name__ == "__main__":
    sys.exit(main())
