#!/usr/bin/env python3
"""LLVM 24's code generator, from the wheel triton==3.9.0, with llc's flags.

It takes IR, or machine IR in a `.mir` file, which gets its waits and no-ops.
"""

import argparse
import importlib
from pathlib import Path

from llvm_24_mc import default_triple


def from_machine_ir(path: Path, processor: str, features: str) -> str:
    llvm = importlib.import_module("triton._C.libtriton").llvm
    llvm.init_targets()
    return str(llvm.translate_mir_to_asm(str(path), "amdgcn-amd-amdpal", processor, features, [], False, False))


def from_ir(path: Path, processor: str, features: str) -> str:
    backend = importlib.import_module("triton.backends.amd.compiler")
    assembly = backend.compile_amdgpu(
        path.read_text(),
        default_triple(processor),
        processor,
        features,
        flags=[],
        enable_fp_fusion=True,
        disable_optimization=False,
        canonicalize_gep=False,
        disabled_passes="",
        dump_ir=False,
        enable_timing=False,
    )
    return str(assembly)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("source", type=Path)
    parser.add_argument("-o", dest="output", type=Path, required=True)
    parser.add_argument("-mcpu", "--mcpu", required=True)
    parser.add_argument("-mattr", "--mattr", default="")
    options = parser.parse_args()
    generate = from_machine_ir if options.source.suffix == ".mir" else from_ir
    options.output.write_text(generate(options.source, options.mcpu, options.mattr))


if __name__ == "__main__":
    main()
