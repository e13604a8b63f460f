"""Finding out before the long work whether its results can be saved."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from navgym.errors import NavgymError


def require_writable(paths: Iterable[str | os.PathLike[str]]) -> None:
    seen: set[Path] = set()
    for path in map(Path, paths):
        if path.resolve() in seen:
            raise NavgymError(f"{path} is named for two outputs; give each its own file.")
        seen.add(path.resolve())
        if path.exists() and not path.is_file():
            raise NavgymError(f"Cannot write {path}: it is a folder or a device; name a file.")
        try:
            tempfile.TemporaryFile(dir=next(folder for folder in path.absolute().parents if folder.exists())).close()
        except OSError as error:
            raise NavgymError(f"Cannot write {path}: {error.strerror or error}.") from error
