"""Writing files so that a crash or a full disk never leaves half of one."""

import contextlib
import os
from pathlib import Path

from navgym.errors import NavgymError


def write_atomically(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Replace `path` with all of `content`, or leave it as it was."""
    target = Path(path)
    draft = target.parent / f".{target.name}.{os.getpid()}.part"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise NavgymError(f"Cannot write {target}: {error.strerror or error}.") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
