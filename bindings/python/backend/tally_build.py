"""Builds the package with maturin, after building oshrun, since maturin packs either a module or a program."""

import json
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    get_requires_for_build_editable,
    get_requires_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

# pip installs what is here beside the interpreter. pyproject.toml names its parent.
SCRIPTS = Path("target/wheel-data/scripts")


def _build_oshrun() -> None:
    if shutil.which("cargo") is None:
        raise SystemExit("Building Tally needs Rust's cargo on PATH. Install Rust, or install a wheel of Tally.")
    # Naming the module's package too gives its dependencies the features that maturin's build will ask for.
    command = "cargo build --release --locked -p tally-tools -p tally-python --features tally-python/wheel --bin oshrun"
    output = subprocess.check_output([*command.split(), "--message-format=json-render-diagnostics"], text=True)
    messages = [json.loads(line) for line in output.splitlines()]
    [program] = [message["executable"] for message in messages if message.get("executable")]
    SCRIPTS.mkdir(parents=True, exist_ok=True)
    shutil.copy(program, SCRIPTS)


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Mapping[str, Any] | None = None) -> str:
    # maturin refuses a data directory that does not exist.
    SCRIPTS.mkdir(parents=True, exist_ok=True)
    return maturin.prepare_metadata_for_build_wheel(metadata_directory, config_settings)


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    _build_oshrun()
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    _build_oshrun()
    return maturin.build_editable(wheel_directory, config_settings, metadata_directory)
