"""Triton's matrix products give numpy's results on the CPU."""

import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from triton_launch import PROCESSORS, TYPES, Array, assert_close, launch, normal

every_processor = pytest.mark.parametrize("processor", PROCESSORS)


@triton.jit
def product(left, right, out, depth, width, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    rows = tl.program_id(0) * M + tl.arange(0, M)
    columns = tl.program_id(1) * N + tl.arange(0, N)
    total = tl.zeros((M, N), out.dtype.element_ty)
    for start in range(0, depth, K):
        inner = start + tl.arange(0, K)
        a = tl.load(left + rows[:, None] * depth + inner[None, :])
        b = tl.load(right + inner[:, None] * width + columns[None, :])
        total = tl.dot(a, b, total, out_dtype=total.dtype)
    tl.store(out + rows[:, None] * width + columns[None, :], total)


def check_product(processor: str, kinds: tuple[str, str, str], tile: tuple[int, int, int], **options: int) -> str:
    m, n, k = tile
    left = normal(kinds[0], 2 * m, 3 * k)
    right = normal(kinds[1], 3 * k, 2 * n, seed=1)
    out = np.zeros((2 * m, 2 * n), TYPES[kinds[2]])
    assembly = launch(product, processor, (2, 2), left, right, out, 3 * k, 2 * n, M=m, N=n, K=k, **options)
    tolerance = {"i32": 0, "fp16": 3e-3, "fp32": 2e-6, "fp64": 1e-14}[kinds[2]]
    assert_close(out, exact(processor, left) @ exact(processor, right), tolerance)
    return assembly


def exact(processor: str, matrix: Array) -> Array:
    """As the matrix unit reads it."""
    if processor == "gfx942" and matrix.dtype == np.float32:
        # Triton's default there is `xf32`.
        matrix = (matrix.view(np.uint32) >> 13 << 13).view(np.float32)
    values = matrix.astype(np.float64)
    if processor == "gfx90a" and matrix.dtype == np.float16:
        values[np.abs(values) < 2.0**-14] = 0
    return values


@every_processor
@pytest.mark.parametrize(
    ("kind", "result", "tile"),
    [("fp16", "fp32", (64, 64, 32)), ("bf16", "fp32", (32, 16, 64)), ("i8", "i32", (32, 64, 64))],
    ids=["f16", "bf16", "i8"],
)
def test_products_on_the_matrix_unit(processor: str, kind: str, result: str, tile: tuple[int, int, int]) -> None:
    assembly = check_product(processor, (kind, kind, result), tile)
    assert "v_mfma" in assembly or "v_wmma" in assembly


@every_processor
@pytest.mark.parametrize("kind", ["fp32", "fp64"])
def test_wide_products(processor: str, kind: str) -> None:
    check_product(processor, (kind, kind, kind), (32, 32, 16))


@pytest.mark.parametrize("processor", ["gfx942", "gfx950", "gfx1201", "gfx1250"])
def test_products_of_8_bit_floats(processor: str) -> None:
    kinds = ("fp8e4b8", "fp8e5b16", "fp32") if processor == "gfx942" else ("fp8e4nv", "fp8e5", "fp32")
    assembly = check_product(processor, kinds, (32, 32, 128))
    assert "fp8" in assembly or "f8f6f4" in assembly


@pytest.mark.parametrize("processor", ["gfx90a", "gfx942"])
def test_a_product_of_four_rows(processor: str) -> None:
    assert "v_mfma_f32_4x4x4" in check_product(processor, ("fp16", "fp16", "fp32"), (4, 64, 64), num_warps=1)


@triton.jit
def scaled_product(
    left, left_scales, right, right_scales, out, A: tl.constexpr, B: tl.constexpr, M: tl.constexpr, K: tl.constexpr
):
    A_BYTES: tl.constexpr = K // 2 if A == "e2m1" else K
    B_BYTES: tl.constexpr = K // 2 if B == "e2m1" else K
    lines = tl.arange(0, M)
    a = tl.load(left + lines[:, None] * A_BYTES + tl.arange(0, A_BYTES)[None, :])
    b = tl.load(right + lines[None, :] * B_BYTES + tl.arange(0, B_BYTES)[:, None])
    blocks = lines[:, None] * (K // 32) + tl.arange(0, K // 32)[None, :]
    total = tl.dot_scaled(a, tl.load(left_scales + blocks), A, b, tl.load(right_scales + blocks), B)
    tl.store(out + lines[:, None] * M + lines[None, :], total)


def scaled_matrix(kind: str, lines: int, depth: int, seed: int) -> tuple[Array, Array, Array]:
    """Its bytes, its scales and its values."""
    dtype = {"e2m1": ml_dtypes.float4_e2m1fn, "e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2}[kind]
    elements = (2 * normal("fp32", lines, depth, seed=seed)).astype(dtype)
    scales = np.random.default_rng(seed).integers(124, 131, (lines, depth // 32), np.uint8)
    codes = elements.view(np.uint8)
    packed = codes[:, ::2] | codes[:, 1::2] << 4 if kind == "e2m1" else codes
    return packed, scales, elements.astype(np.float64) * np.exp2(scales - 127.0).repeat(32, 1)


@pytest.mark.parametrize("processor", ["gfx942", "gfx950", "gfx1250"])
@pytest.mark.parametrize(("a", "b", "size"), [("e2m1", "e2m1", 32), ("e4m3", "e2m1", 64), ("e5m2", "e4m3", 16)])
def test_scaled_products(processor: str, a: str, b: str, size: int) -> None:
    left, left_scales, left_values = scaled_matrix(a, size, 256, 0)
    right, right_scales, right_values = scaled_matrix(b, size, 256, 1)
    out = np.zeros((size, size), np.float32)
    assembly = launch(
        scaled_product, processor, 1, left, left_scales, right, right_scales, out, A=a, B=b, M=size, K=256
    )
    assert_close(out, left_values @ right_values.T, 2e-6)
    assert ("ma_scale" in assembly) == (processor != "gfx942")


@triton.jit
def attention(queries, keys, values, out, scale, TILE: tl.constexpr, FEATURES: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    features = tl.arange(0, FEATURES)[None, :]
    query = tl.load(queries + rows[:, None] * FEATURES + features)
    peak = tl.full((TILE,), -1e30, tl.float32)
    weight = tl.zeros((TILE,), tl.float32)
    mixed = tl.zeros((TILE, FEATURES), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * TILE, TILE):
        seen = start + tl.arange(0, TILE)
        at = seen[:, None] * FEATURES + features
        scores = tl.dot(query, tl.trans(tl.load(keys + at))) * scale
        scores = tl.where(seen[None, :] <= rows[:, None], scores, -1e30)
        higher = tl.maximum(peak, tl.max(scores, 1))
        shares = tl.exp(scores - higher[:, None])
        fade = tl.exp(peak - higher)
        weight = weight * fade + tl.sum(shares, 1)
        mixed = tl.dot(shares.to(query.dtype), tl.load(values + at), mixed * fade[:, None])
        peak = higher
    tl.store(out + rows[:, None] * FEATURES + features, mixed / weight[:, None])


@every_processor
def test_causal_attention(processor: str) -> None:
    queries, keys, values = normal("fp16", 3, 192, 32)
    out = np.zeros((192, 32), np.float32)
    launch(attention, processor, 3, queries, keys, values, out, 0.2, TILE=64, FEATURES=32)
    shares = np.tril(np.exp(0.2 * queries.astype(np.float64) @ keys.T))
    assert_close(out, shares / shares.sum(1, keepdims=True) @ values, 5e-4)


@triton.jit
def split_product(left, right, out, turn, depth, TILE: tl.constexpr):
    lines = tl.arange(0, TILE)
    inner = tl.program_id(0) * TILE + lines
    a = tl.load(left + lines[:, None] * depth + inner[None, :])
    part = tl.dot(a, tl.load(right + inner[:, None] * TILE + lines[None, :]))
    # The last workgroup goes first, so none can finish before all have started.
    mine = tl.num_programs(0) - 1 - tl.program_id(0)
    while tl.atomic_add(turn, 0) != mine:
        pass
    at = out + lines[:, None] * TILE + lines[None, :]
    tl.store(at, tl.load(at, volatile=True) + part)
    tl.debug_barrier()
    tl.atomic_xchg(turn, mine + 1)


@every_processor
def test_workgroups_that_wait_for_each_other(processor: str) -> None:
    left = normal("bf16", 32, 12 * 32)
    right = normal("bf16", 12 * 32, 32)
    out = np.zeros((32, 32), np.float32)
    turn = np.zeros(1, np.int32)
    launch(split_product, processor, 12, left, right, out, turn, 12 * 32, TILE=32)
    assert_close(out, left.astype(np.float64) @ right.astype(np.float64), 2e-6)
    assert turn[0] == 12
