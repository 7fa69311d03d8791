#!/usr/bin/env python3
"""Times kernels in gcn.run beside the same work on the host. Prints Markdown.

It needs clang-22, triton==3.9.0, numpy, threadpoolctl and the package gcn-toolchain.
"""

import argparse
import ctypes
import runpy
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import gcn
import numpy as np
from threadpoolctl import threadpool_limits

LOOPS = Path(__file__).with_name("loops.c")
KERNELS = Path(__file__).parents[2] / "testdata/triton/kernels.py"
PROCESSORS = {"gfx942": 64, "gfx1100": 32, "gfx1201": 32}
ITEMS = 256
TABLE = np.arange(4 * 4096, dtype=np.float32) % 5

Work = Callable[[], object]


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def row(title: str, ours: Callable[[], gcn.Run], baseline: Work, runs: int) -> str:
    """The two take turns, so that a busy moment slows both alike."""
    instructions = ours().instructions
    first, second = zip(*[(seconds(ours), seconds(baseline)) for _ in range(runs)], strict=True)
    cells = [
        title,
        f"{min(first) * 1000:.3g} ms",
        f"{min(second) * 1000:.3g} ms",
        f"{min(first) / min(second):.2f}x",
        f"{statistics.median(first) / statistics.median(second):.2f}x",
        f"{instructions / min(first) / 1e6:.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def compile_loops(output: Path, *flags: str) -> Path:
    subprocess.run(["clang-22", "-O2", "-ffp-contract=off", *flags, LOOPS, "-o", output], check=True)
    return output


def loop_rows(folder: Path, runs: int) -> None:
    host = ctypes.CDLL(str(compile_loops(folder / "host.so", "-march=native", "-fPIC", "-shared")))
    for processor in PROCESSORS:
        flags = ["--target=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-nogpulib", "-nostdlib"]
        code = compile_loops(folder / f"{processor}.co", *flags).read_bytes()
        for name in ("arithmetic", "loads"):
            loop_row(host, code, processor, name, runs)
    scaling_rows(code, runs)


def loop_row(host: ctypes.CDLL, code: bytes, processor: str, name: str, runs: int) -> None:
    workgroups, rounds = 16, 10_000
    ours, theirs = np.zeros((2, workgroups * ITEMS), np.float32)

    def emulated() -> gcn.Run:
        return gcn.run(code, name, grid=workgroups, workgroup=ITEMS, args=[TABLE, ours, rounds], threads=1)

    def native() -> None:
        host[name](TABLE.ctypes, theirs.ctypes, rounds, workgroups)

    print(row(f"A loop of {name} for {processor}, beside the same C on the host", emulated, native, runs))
    np.testing.assert_array_equal(ours, theirs)


def scaling_rows(code: bytes, runs: int) -> None:
    out = np.zeros(1 << 24, np.float32)

    def launch(workgroups: int, rounds: int, threads: int) -> Callable[[], gcn.Run]:
        return lambda: gcn.run(
            code, "loads", grid=workgroups, workgroup=ITEMS, args=[TABLE, out, rounds], threads=threads
        )

    print(row("64 long workgroups on one thread, beside two", launch(64, 4000, 1), launch(64, 4000, 2), runs))
    print(row("65,536 short workgroups on one thread, beside two", launch(1 << 16, 1, 1), launch(1 << 16, 1, 2), runs))
    print(row("One short workgroup, beside numpy's sum of its table", launch(1, 1, 2), TABLE.sum, 20 * runs))


def product_row(processor: str, runs: int) -> None:
    height, depth, width = 512, 4096, 1024
    module = runpy.run_path(str(KERNELS))
    compiled = module["compile_kernel"]("product", processor)
    tile = module["KERNELS"]["product"][2]
    random = np.random.default_rng(0)
    left, right = (random.integers(-3, 4, shape).astype(np.float16) for shape in ((height, depth), (depth, width)))
    wide_left, wide_right = left.astype(np.float32), right.astype(np.float32)
    out = np.zeros((height, width), np.float16)

    def emulated() -> gcn.Run:
        return gcn.run(
            compiled.asm["hsaco"],
            grid=(height // tile, width // tile),
            workgroup=compiled.metadata.num_warps * PROCESSORS[processor],
            args=[left, right, out, depth, width, None, None],
            lds=compiled.metadata.shared,
            threads=1,
        )

    title = f"Triton's f16 product for {processor}, beside numpy's f32 product"
    print(row(title, emulated, lambda: wide_left @ wide_right, runs))
    np.testing.assert_array_equal(out, (wide_left @ wide_right).astype(np.float16))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=31)
    runs = parser.parse_args().runs
    print("| Work | Time | The other's | Ratio | Of medians | Million instructions a second |")
    print("|---|--:|--:|--:|--:|--:|")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        loop_rows(Path(folder), runs)
        for processor in PROCESSORS:
            product_row(processor, runs)


if __name__ == "__main__":
    main()
