"""The files that travel with a job to a machine that shares no disk with this one."""

import hashlib
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from navgym.errors import NavgymError
from navgym.files import note_input
from navgym.level.formats import save_level
from navgym.loading import names_a_file
from navgym.scenarios.level import level_from
from navgym.sources import OWN_PACKAGES, is_installed

MAX_BYTES = 1 << 30
NAMES_OTHER_FILES = (".yaml", ".yml", ".tmx", ".tmj", ".json", ".scen")  # such a level travels as one .toml
CONTROLLER_OPTIONS = ("walker_controller", "teammates")
NEVER_SENT = (*OWN_PACKAGES, "__main__", "__mp_main__")

Files = dict[str, bytes]  # by path, relative to the folder in which the job runs


class JobFiles:
    def __init__(self) -> None:
        self.files: Files = {}
        self._carried: dict[str, dict[str, Any]] = {}

    def carry(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Pack the files that the options name, and return the options that find them once unpacked."""
        changes: dict[str, Any] = {}
        for key in ("level", "data", "robot", "start_from", *CONTROLLER_OPTIONS):
            source = options.get(key)
            if key in CONTROLLER_OPTIONS and not names_a_file(source):
                continue
            if isinstance(source, str) and source and Path(source).expanduser().exists():
                reader = options.get("reader", {})
                identity = repr((key, source, reader))
                if identity not in self._carried:
                    self._carried[identity] = self._pack(key, Path(source).expanduser(), reader)
                changes |= self._carried[identity]
        return changes

    def _pack(self, key: str, source: Path, reader: Mapping[str, Any]) -> dict[str, Any]:
        place = f"carried-{len(self._carried)}/{source.name}"
        if key == "level" and source.suffix.lower() in NAMES_OTHER_FILES:
            self.files[f"{place}.toml"] = level_bytes(source, reader)
            return {key: f"{place}.toml", "reader": {}}
        self.files |= read_files(source, place)
        return {key: place}


def level_bytes(source: Path, reader: Mapping[str, Any]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        save_level(level_from(str(source), dict(reader)), Path(folder) / "level.toml")
        return (Path(folder) / "level.toml").read_bytes()


def read_files(source: Path, place: str) -> Files:
    """A file, or all those in a folder, as they would lie at `place`."""
    paths = [source] if source.is_file() else sorted(path for path in source.rglob("*") if path.is_file())
    for path in paths:
        note_input(path)
    if sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise NavgymError(f"{source} holds more than {MAX_BYTES >> 30} GB, which is too much to send with a job.")
    return {(place / path.relative_to(source)).as_posix(): path.read_bytes() for path in paths}


def digest_of(files: Files) -> str:
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(name.encode(errors="replace") + hashlib.sha256(content).digest())
    return digest.hexdigest()


def users_modules() -> Files:
    """The source of the imported modules that are not installed, such as those named as module:name."""
    files = {}
    for name, module in list(sys.modules.items()):
        source = Path(getattr(getattr(module, "__spec__", None), "origin", None) or "")
        if name.partition(".")[0] in NEVER_SENT or source.suffix != ".py" or not source.is_file():
            continue
        if not is_installed(source):
            ending = "/__init__.py" if source.name == "__init__.py" else ".py"
            files[name.replace(".", "/") + ending] = source.read_bytes()
    return files
