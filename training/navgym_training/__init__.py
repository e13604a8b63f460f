"""Training, evaluation and the `navgym` command."""

import importlib
from typing import Any

__all__ = ["evaluate", "export_onnx", "load_torch", "read_result", "save_policy", "sb3_vec_env", "train"]

# Imported on first use, so that `navgym --help` loads nothing heavy.
_HOMES = {
    "evaluate": "evaluation",
    "read_result": "evaluation",
    "export_onnx": "export.onnx_file",
    "load_torch": "export.torch_module",
    "save_policy": "export.user_policy",
    "sb3_vec_env": "learning.sb3.public_env",
    "train": "learning.public_train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
