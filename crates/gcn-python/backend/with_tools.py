"""maturin's build backend, with the executables of `tools` added. By itself it packs an extension or executables."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import maturin

DATA = Path(maturin.get_config()["data"])


def _add_tools() -> None:
    if shutil.which("cargo") is None:
        sys.exit("Building gcn needs Rust, and `cargo` is not on PATH. A wheel needs none.")
    command = ["cargo", "build", "--release", "--locked", "--bins", "--message-format=json-render-diagnostics"]
    built = subprocess.run([*command, "--package=gcn-tools"], stdout=subprocess.PIPE, check=True)
    (DATA / "scripts").mkdir()
    for message in map(json.loads, built.stdout.splitlines()):
        if executable := message.get("executable"):
            shutil.copy(executable, DATA / "scripts")


def _with_data(hook: Callable[..., str], fill: Callable[[], None] = lambda: None) -> Callable[..., str]:
    def run(*arguments: Any, **keywords: Any) -> str:
        shutil.rmtree(DATA, ignore_errors=True)
        DATA.mkdir(parents=True)
        try:
            fill()
            return hook(*arguments, **keywords)
        finally:
            shutil.rmtree(DATA)

    return run


build_wheel = _with_data(maturin.build_wheel, _add_tools)
build_editable = _with_data(maturin.build_editable, _add_tools)
build_sdist = _with_data(maturin.build_sdist)
prepare_metadata_for_build_wheel = _with_data(maturin.prepare_metadata_for_build_wheel)
