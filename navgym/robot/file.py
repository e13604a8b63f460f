"""The robot file, and the presets."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from navgym.errors import NavgymError, unknown_name
from navgym.level.formats.text import read_text
from navgym.options import build
from navgym.robot.nav2 import robot_keys
from navgym.robot.robot import FORMAT, Robot

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.toml"))}


def load_robot(source: str | os.PathLike[str] | Robot | Mapping[str, Any]) -> Robot:
    """A preset (jackal, turtlebot3, turtlebot4, f1tenth), a TOML file, or Nav2's parameter file."""
    if isinstance(source, Robot):
        return source
    if isinstance(source, Mapping):
        return build(Robot, source, "robot")
    if not isinstance(source, str | os.PathLike):
        raise NavgymError(f"A robot is a preset's name, a TOML file or a navgym.Robot, not {source!r}.")
    path = PRESETS.get(source) if isinstance(source, str) else None
    path = path or Path(source).expanduser()
    if not path.suffix and len(path.parts) < 2 and not os.path.exists(path):
        raise NavgymError(f"{unknown_name('robot', os.fspath(source), PRESETS)} Or name a TOML file.")
    try:
        text = read_text(path)
        table = robot_keys(text) if path.suffix.lower() in (".yaml", ".yml") else tomllib.loads(text)
        if table.get("format", FORMAT) != FORMAT:  # before its keys, which may be new ones
            Robot(format=table["format"])
        return build(Robot, {"name": path.stem} | table, "robot")
    except (tomllib.TOMLDecodeError, RecursionError, NavgymError) as error:
        raise NavgymError(f"Cannot use the robot {path}: {error}") from None
