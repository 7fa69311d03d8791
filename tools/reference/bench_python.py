#!/usr/bin/env python3
"""Times gcn.build against Triton's make_hsaco on a matrix product, and two threads against one. Prints Markdown.

It needs triton==3.9.0 and the package gcn-toolchain.
"""

import argparse
import runpy
import statistics
import time
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import gcn
from triton.compiler import make_backend

KERNELS = Path(__file__).parents[2] / "testdata/triton/kernels.py"

# Makes some builds, and says how many.
Batch = Callable[[], int]


def repeated(build: Callable[[], bytes], count: int) -> Batch:
    def run() -> int:
        for _ in range(count):
            build()
        return count

    return run


def build_many(source: str, target: str) -> int:
    return repeated(lambda: gcn.build(source, target=target).bytes, 1000)()


def at_once(pool: Executor, workers: int, source: str, target: str) -> Batch:
    return lambda: sum(pool.map(build_many, [source] * workers, [target] * workers))


def seconds_per_build(batch: Batch) -> float:
    start = time.perf_counter()
    count = batch()
    return (time.perf_counter() - start) / count


def row(work: str, pair: list[Batch], runs: int) -> str:
    """The two take turns, so that a busy moment slows both alike. Their first runs do not count."""
    rounds = [[seconds_per_build(batch) for batch in pair] for _ in range(runs + 1)]
    first, second = zip(*rounds[1:], strict=True)
    best = [f"{min(times) * 1000:.3g} ms" for times in (first, second)]
    ratios = [min(second) / min(first), statistics.median(second) / statistics.median(first)]
    return f"| {' | '.join([work, *best, *(f'{ratio:.2f}x' for ratio in ratios)])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="gfx942")
    parser.add_argument("--runs", type=int, default=20)
    arguments = parser.parse_args()

    compiled = runpy.run_path(str(KERNELS))["compile_kernel"]("product", arguments.target)
    source: str = compiled.asm["amdgcn"]
    backend = make_backend(compiled.metadata.target)
    options = backend.parse_options({})

    def ours() -> bytes:
        return gcn.build(source, target=arguments.target).bytes

    def theirs() -> bytes:
        return bytes(backend.make_hsaco(source, {}, options))

    if changes := gcn.diff(theirs(), ours()):
        raise SystemExit(f"The two do not make the same kernel:\n{changes}")

    print(f"The source is Triton's matrix product for {arguments.target}, of {len(source.splitlines())} lines.\n")
    print("| Time for one build | The first | The second | Ratio | Of medians |\n|---|--:|--:|--:|--:|")
    runs = arguments.runs
    print(row("`gcn.build` against Triton's `make_hsaco`", [repeated(ours, 20), repeated(theirs, 20)], runs))
    print(row("The same, with each call right after the other's", [repeated(ours, 1), repeated(theirs, 1)], runs))
    # Processes share no lock, so their row is the most that this machine lets threads gain.
    for kind, executor in (("threads", ThreadPoolExecutor), ("processes", ProcessPoolExecutor)):
        with executor(2) as pool:
            pair = [at_once(pool, count, source, arguments.target) for count in (2, 1)]
            print(row(f"`gcn.build` on two {kind} against one", pair, runs))


if __name__ == "__main__":
    main()
