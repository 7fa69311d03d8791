"""kernels.py PROCESSOR FOLDER: compiles five kernels with Triton, which needs no GPU for that.

Writes each one's assembly as NAME.s, and the code object that Triton makes of it as NAME.hsaco.
"""

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def product(left, right, out, depth, width, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, depth, 32):
        inner = start + tl.arange(0, 32)
        a = tl.load(left + rows[:, None] * depth + inner[None, :], mask=inner[None, :] < depth, other=0.0)
        b = tl.load(right + inner[:, None] * width + columns[None, :], mask=inner[:, None] < depth, other=0.0)
        total += tl.dot(a, b)
    tl.store(out + rows[:, None] * width + columns[None, :], total.to(tl.float16))


@triton.jit
def attention(queries, keys, values, out, length, scale, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    features = tl.arange(0, 32)
    query = tl.load(queries + rows[:, None] * 32 + features[None, :])
    peak = tl.full((TILE,), -1e30, tl.float32)
    weight = tl.zeros((TILE,), tl.float32)
    mixed = tl.zeros((TILE, 32), tl.float32)
    for start in range(0, length, TILE):
        at = (start + tl.arange(0, TILE))[:, None] * 32 + features[None, :]
        scores = tl.dot(query, tl.trans(tl.load(keys + at))) * scale
        higher = tl.maximum(peak, tl.max(scores, 1))
        shares, fade = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        weight = weight * fade + tl.sum(shares, 1)
        mixed = mixed * fade[:, None] + tl.dot(shares.to(tl.bfloat16), tl.load(values + at))
        peak = higher
    tl.store(out + rows[:, None] * 32 + features[None, :], (mixed / weight[:, None]).to(tl.bfloat16))


@triton.jit
def reduction(data, out, count, TILE: tl.constexpr):
    at = tl.arange(0, TILE)
    row = tl.load(data + tl.program_id(0) * count + at, mask=at < count, other=0.0)
    mean = tl.sum(row) / count
    tl.store(out + tl.program_id(0), tl.sqrt(tl.sum((row - mean) * (row - mean)).to(tl.float64)))


@triton.jit
def scan(data, out, count, TILE: tl.constexpr):
    at = tl.program_id(0) * TILE + tl.arange(0, TILE)
    tl.store(out + at, tl.cumsum(tl.load(data + at, mask=at < count, other=0), 0), mask=at < count)


@triton.jit
def atomics(data, bins, sums, lock, TILE: tl.constexpr):
    values = tl.load(data + tl.program_id(0) * TILE + tl.arange(0, TILE))
    slots = values.to(tl.int32) & 63
    tl.atomic_add(bins + slots, 1)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.atomic_max(sums + slots, values)
    tl.atomic_xchg(lock, 0)


KERNELS = {
    "product": (product, ["*fp16", "*fp16", "*fp16", "i32", "i32"], 64),
    "attention": (attention, ["*bf16", "*bf16", "*bf16", "*bf16", "i32", "fp32"], 32),
    "reduction": (reduction, ["*fp32", "*fp64", "i32"], 1024),
    "scan": (scan, ["*i32", "*i32", "i32"], 512),
    "atomics": (atomics, ["*fp32", "*i32", "*fp32", "*i32"], 256),
}


def compile_kernel(name, processor):
    kernel, types, tile = KERNELS[name]
    target = GPUTarget("hip", processor, 64 if processor.startswith("gfx9") else 32)
    signature = dict(zip(kernel.arg_names, [*types, "constexpr"], strict=True))
    aligned = {(index,): [["tt.divisibility", 16]] for index, kind in enumerate(types) if kind != "fp32"}
    return triton.compile(ASTSource(kernel, signature, {"TILE": tile}, aligned), target=target)


def main():
    processor, folder = sys.argv[1], Path(sys.argv[2])
    for name in KERNELS:
        compiled = compile_kernel(name, processor)
        (folder / f"{name}.s").write_text(compiled.asm["amdgcn"])
        (folder / f"{name}.hsaco").write_bytes(compiled.asm["hsaco"])


if __name__ == "__main__":
    main()
