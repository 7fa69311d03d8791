"""What Triton's kernels print, through the host calls of AMD's device library."""

from pathlib import Path

import gcn
import numpy as np
import pytest
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def talk(data: tl.tensor) -> None:
    values = tl.load(data + tl.program_id(0) * 64 + tl.arange(0, 64))
    tl.device_assert(values >= 0, "no value is negative")
    tl.device_print("value", values)


@pytest.mark.parametrize(("processor", "lanes"), [("gfx942", 64), ("gfx1201", 32)])
def test_device_print_and_device_assert(
    processor: str, lanes: int, capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    options = {"num_warps": 64 // lanes, "debug": True}
    compiled = triton.compile(ASTSource(talk, {"data": "*fp32"}), GPUTarget("hip", processor, lanes), options)
    data = np.arange(128, dtype=np.float32) / 4

    def launch() -> None:
        # Triton adds two pointers to scratch memory.
        gcn.run(compiled.asm["hsaco"], grid=2, workgroup=64, args=[data, None, None])

    launch()
    expected = [f"pid ({at // 64}, 0, 0) idx ({at % 64:2}) value: {value:f}" for at, value in enumerate(data)]
    assert sorted(capsys.readouterr().out.splitlines()) == sorted(expected)

    data[70] = -1
    with pytest.raises(gcn.Error) as caught:
        launch()
    [stop] = caught.value.diagnostics
    assert (stop.rule, stop.wave.workgroup) == ("trap", (1, 0, 0))
    assert "tl.device_assert" in stop.location.text
    assert "no value is negative" in capsys.readouterr().err
