#!/usr/bin/env python3
"""Times gcn.build against Triton's make_hsaco on a matrix product, and two threads against one. Prints Markdown.

It needs triton==3.9.0 and the package gcn-toolchain.
"""

import argparse
import runpy
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gcn
from triton.compiler import make_backend

KERNELS = Path(__file__).parents[2] / "testdata/triton/kernels.py"
BUILDS_PER_THREAD = 1000


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def alternate(jobs: list[Callable[[], object]], runs: int) -> list[list[float]]:
    """Each job's times, without a first run. They take turns, so that a busy moment slows all alike."""
    rounds = [[seconds(job) for job in jobs] for _ in range(runs + 1)]
    return [list(times) for times in zip(*rounds[1:], strict=True)]


def row(work: str, faster: list[float], slower: list[float]) -> str:
    """Takes the seconds of one build."""
    best = [f"{min(times) * 1000:.3g} ms" for times in (faster, slower)]
    ratios = [f"{pick(slower) / pick(faster):.2f}x" for pick in (min, statistics.median)]
    return f"| {' | '.join([work, *best, *ratios])} |"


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

    def build_many(_: int) -> None:
        for _ in range(BUILDS_PER_THREAD):
            ours()

    with ThreadPoolExecutor(2) as pool:
        together, alone = alternate(
            [lambda: list(pool.map(build_many, range(2))), lambda: list(pool.map(build_many, range(1)))], arguments.runs
        )
    print(f"The source is Triton's matrix product for {arguments.target}, of {len(source.splitlines())} lines.\n")
    print("| Time for one build | The first | The second | Ratio | Of medians |\n|---|--:|--:|--:|--:|")
    print(row("`gcn.build` against Triton's `make_hsaco`", *alternate([ours, theirs], arguments.runs)))
    together, alone = [it / (2 * BUILDS_PER_THREAD) for it in together], [it / BUILDS_PER_THREAD for it in alone]
    print(row("`gcn.build` on two threads against one", together, alone))


if __name__ == "__main__":
    main()
