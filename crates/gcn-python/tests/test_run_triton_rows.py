"""Triton's sums, scans, atomics and conversions give numpy's results on the CPU."""

import numpy as np
import pytest
import triton
import triton.language as tl
from triton_launch import PROCESSORS, TYPES, assert_close, launch, normal

pytestmark = pytest.mark.parametrize("processor", PROCESSORS)


@triton.jit
def sums(data, across, down, places, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    rows = tl.arange(0, ROWS)
    columns = tl.arange(0, COLUMNS)
    tile = tl.load(data + rows[:, None] * COLUMNS + columns[None, :])
    tl.store(across + rows, tl.sum(tile, 1))
    tl.store(down + columns, tl.sum(tile, 0))
    tl.store(places + rows, tl.argmax(tile, 1))


@pytest.mark.parametrize("kind", ["fp32", "i64"])
def test_sums(processor: str, kind: str) -> None:
    data = normal(kind, 16, 256)
    across = np.zeros(16, data.dtype)
    down = np.zeros(256, data.dtype)
    places = np.zeros(16, np.int32)
    launch(sums, processor, 1, data, across, down, places, ROWS=16, COLUMNS=256)
    assert_close(across, data.sum(1), 1e-6)
    assert_close(down, data.sum(0), 1e-6)
    np.testing.assert_array_equal(places, data.argmax(1))


@triton.jit
def softmax(data, out, width, TILE: tl.constexpr):
    at = tl.arange(0, TILE)
    row = tl.load(data + tl.program_id(0) * width + at, mask=at < width, other=-float("inf"))
    shares = tl.exp(row - tl.max(row))
    tl.store(out + tl.program_id(0) * width + at, shares / tl.sum(shares), mask=at < width)


def test_softmax(processor: str) -> None:
    data = normal("fp32", 5, 781)
    out = np.zeros_like(data)
    launch(softmax, processor, 5, data, out, 781, TILE=1024)
    shares = np.exp(data.astype(np.float64))
    assert_close(out, shares / shares.sum(1, keepdims=True), 1e-6)


@triton.jit
def layer_norm(data, weights, out, width, epsilon, TILE: tl.constexpr):
    at = tl.arange(0, TILE)
    inside = at < width
    row = tl.load(data + tl.program_id(0) * width + at, mask=inside, other=0.0).to(tl.float32)
    centred = tl.where(inside, row - tl.sum(row) / width, 0.0)
    scaled = centred / tl.sqrt(tl.sum(centred * centred) / width + epsilon)
    tl.store(out + tl.program_id(0) * width + at, scaled * tl.load(weights + at, mask=inside), mask=inside)


def test_layer_norm(processor: str) -> None:
    data = normal("fp16", 3, 1200)
    weights = normal("fp32", 1200)
    out = np.zeros(data.shape, TYPES["bf16"])
    launch(layer_norm, processor, 3, data, weights, out, 1200, 1e-5, TILE=2048, num_warps=8)
    rows = data.astype(np.float64)
    expected = (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + 1e-5) * weights
    np.testing.assert_allclose(out.astype(np.float64), expected, rtol=2**-8, atol=1e-6)


@triton.jit
def scans(data, forward, backward, ordered, TILE: tl.constexpr):
    at = tl.program_id(0) * TILE + tl.arange(0, TILE)
    row = tl.load(data + at)
    tl.store(forward + at, tl.cumsum(row, 0))
    tl.store(backward + at, tl.cumsum(row, 0, reverse=True))
    tl.store(ordered + at, tl.sort(row))


def test_scans_and_a_sort(processor: str) -> None:
    data = normal("i32", 2, 256)
    forward, backward, ordered = np.zeros((3, *data.shape), np.int32)
    launch(scans, processor, 2, data, forward, backward, ordered, TILE=256, num_warps=2)
    np.testing.assert_array_equal(forward, data.cumsum(1))
    np.testing.assert_array_equal(backward[:, ::-1], data[:, ::-1].cumsum(1))
    np.testing.assert_array_equal(ordered, np.sort(data))


@triton.jit
def atomics(slots, values, counts, totals, halves, peaks, TILE: tl.constexpr):
    at = tl.program_id(0) * TILE + tl.arange(0, TILE)
    slot = tl.load(slots + at)
    value = tl.load(values + at)
    tl.atomic_add(counts + slot, 1)
    tl.atomic_add(totals + slot, value)
    tl.atomic_add(halves + slot, value.to(tl.float16))
    tl.atomic_max(peaks + slot, value)


def test_atomics(processor: str) -> None:
    slots = normal("i32", 1024) & 31
    # Small integers add up to the same in any order.
    values = (normal("i32", 1024, seed=1) // 8).astype(np.float32)
    counts = np.zeros(32, np.int32)
    totals = np.zeros(32, np.float32)
    halves = np.zeros(32, np.float16)
    peaks = np.full(32, -100, np.float32)
    launch(atomics, processor, 4, slots, values, counts, totals, halves, peaks, TILE=256)
    np.testing.assert_array_equal(counts, np.bincount(slots))
    np.testing.assert_array_equal(totals, np.bincount(slots, values))
    np.testing.assert_array_equal(halves, totals)
    np.testing.assert_array_equal(peaks, [values[slots == slot].max() for slot in range(32)])


@triton.jit
def there_and_back(data, narrow, wide, TILE: tl.constexpr):
    at = tl.program_id(0) * TILE + tl.arange(0, TILE)
    small = tl.load(data + at).to(narrow.dtype.element_ty)
    tl.store(narrow + at, small)
    tl.store(wide + at, small.to(wide.dtype.element_ty))


@pytest.mark.parametrize(("wide_kind", "kinds"), [("fp32", ("fp8e4nv", "fp8e4b8")), ("fp16", ("fp8e5", "fp8e5b16"))])
def test_conversions_of_8_bits(processor: str, wide_kind: str, kinds: tuple[str, str]) -> None:
    data = (normal("fp32", 4096) * np.exp2(np.arange(4096) % 24 - 18)).astype(TYPES[wide_kind])
    narrow = np.zeros(4096, TYPES[kinds[processor == "gfx942"]])
    wide = np.zeros_like(data)
    launch(there_and_back, processor, 2, data, narrow, wide, TILE=2048)
    expected = data.astype(narrow.dtype).astype(np.float64)
    np.testing.assert_array_equal(narrow.astype(np.float64), expected)
    np.testing.assert_array_equal(wide, expected)
