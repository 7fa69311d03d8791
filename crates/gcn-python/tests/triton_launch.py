"""Compiles a Triton kernel with no GPU, and runs its machine code on numpy arrays."""

from typing import Any

import gcn
import ml_dtypes
import numpy as np
import triton
from numpy.typing import NDArray
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.experimental.gluon._runtime import GluonASTSource

Array = NDArray[Any]

PROCESSORS = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"]

# By Triton's names.
TYPES: dict[str, Any] = {
    "i8": np.int8,
    "u8": np.uint8,
    "i32": np.int32,
    "i64": np.int64,
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp32": np.float32,
    "fp64": np.float64,
    "fp8e4nv": ml_dtypes.float8_e4m3fn,
    "fp8e5": ml_dtypes.float8_e5m2,
    "fp8e4b8": ml_dtypes.float8_e4m3fnuz,
    "fp8e5b16": ml_dtypes.float8_e5m2fnuz,
}
NAMES = {np.dtype(kind): name for name, kind in TYPES.items()}
OPTIONS = ("num_warps", "num_stages", "matrix_instr_nonkdim", "kpack")


def normal(kind: str, *shape: int, seed: int = 0) -> Array:
    values = np.random.default_rng([seed, *shape]).standard_normal(shape)
    return (values * 30).clip(-128, 127).astype(TYPES[kind]) if kind[0] == "i" else values.astype(TYPES[kind])


def wave_size(processor: str) -> int:
    return 64 if processor.startswith("gfx9") else 32


def compile_for(kernel: Any, processor: str, arguments: tuple[Any, ...], settings: dict[str, Any]) -> Any:
    """Specialises as Triton does at a launch. `settings` has the kernel's constants and the compiler's options."""
    constants = {name: value for name, value in settings.items() if name not in OPTIONS}
    signature = dict.fromkeys(kernel.arg_names, "constexpr")
    attributes = {}
    for index, (name, value) in enumerate(zip(kernel.arg_names, arguments, strict=False)):
        if isinstance(value, np.ndarray):
            signature[name] = "*" + NAMES[value.dtype]
            attributes[index,] = [["tt.divisibility", 16], ["tt.pointer_range", 32]]
        elif isinstance(value, int):
            signature[name] = "i32"
            attributes[index,] = [["tt.divisibility", 16]] if value % 16 == 0 else []
        else:
            signature[name] = "fp32"
    source = (GluonASTSource if kernel.is_gluon() else ASTSource)(kernel, signature, constants, attributes)
    options = {name: value for name, value in settings.items() if name in OPTIONS}
    return triton.compile(source, target=GPUTarget("hip", processor, wave_size(processor)), options=options)


def launch(kernel: Any, processor: str, grid: int | tuple[int, ...], *arguments: Any, **settings: Any) -> str:
    """Changes the arrays in place, and gives the kernel's assembly."""
    compiled = compile_for(kernel, processor, arguments, settings)
    values = [value.view(np.uint8) if isinstance(value, np.ndarray) else value for value in arguments]
    gcn.run(
        compiled.asm["hsaco"],
        compiled.name,
        grid=grid,
        workgroup=compiled.metadata.num_warps * wave_size(processor),
        # Triton adds two pointers, to scratch memory that these kernels do not use.
        args=[*values, None, None],
        lds=compiled.metadata.shared,
    )
    return str(compiled.asm["amdgcn"])


def assert_close(actual: Array, expected: Array, tolerance: float) -> None:
    """Within a fraction of the largest expected magnitude."""
    wanted = expected.astype(np.float64)
    np.testing.assert_allclose(actual.astype(np.float64), wanted, rtol=0, atol=tolerance * np.abs(wanted).max())
