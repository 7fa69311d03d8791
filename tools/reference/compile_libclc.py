#!/usr/bin/env python3
"""Makes a large file of real compiler output from a share of libclc. Needs Debian's libclc-22, llvm-22 and clang-22."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

# The long and odd vectors repeat the short ones at great length.
UNWIELDY = re.compile(r"Dv(3|8|16)_")


def output_of(*command: str | Path) -> list[str]:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options, such as -mcpu, go to clang.")
    parser.add_argument("output", type=Path)
    parser.add_argument("--every", type=int, default=8, help="take one function in so many; 8 gives 4 MB")
    parser.add_argument("--first", type=int, default=0, help="which of them")
    arguments, clang_options = parser.parse_known_args()

    library = next(path for path in output_of("dpkg", "-L", "libclc-22") if path.endswith("/amdgcn-amd-amdhsa.bc"))
    symbols = output_of("llvm-nm-22", "--defined-only", "--format=just-symbols", library)
    functions = [name for name in symbols if name.startswith("_Z") and not UNWIELDY.search(name)]
    chosen = functions[(arguments.first - 1) % arguments.every :: arguments.every]
    with tempfile.TemporaryDirectory() as folder:
        options, part = Path(folder, "options"), Path(folder, "part.bc")
        options.write_text("".join(f"--func={name}\n" for name in chosen))
        output_of("llvm-extract-22", "--recursive", "--rglob=.*", f"@{options}", library, "-o", part)
        target = ["--target=amdgcn-amd-amdhsa", *clang_options, "-nogpulib"]
        output_of("clang-22", *target, "-O2", "-S", "-x", "ir", part, "-o", arguments.output)


if __name__ == "__main__":
    main()
