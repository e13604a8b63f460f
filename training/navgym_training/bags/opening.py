"""Opening a bag in any of the forms that ROS 1 and ROS 2 record."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import zstandard

from navgym.errors import NavgymError
from navgym.files import letter_case_hint, note_input

FILES = (".bag", ".db3", ".mcap", ".db3.zstd", ".mcap.zstd")
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # a message in CDR begins with a zero
SOUND_BUT_UNKNOWN = re.compile(r"not supported|Unsupported|Profile is not|Use an indexed file")  # as rosbags words it


class OpenBag(NamedTuple):
    reader: Any
    deserialize: Callable[[bytes, str], Any]


@contextmanager
def opened(path: Path) -> Iterator[OpenBag]:
    """`path` is a ROS 1 .bag, or a ROS 2 bag's folder or one of its files. Errors in reading it are explained."""
    try:
        from rosbags import highlevel, rosbag2, typesys
    except ImportError:
        raise NavgymError('Reading bags needs the rosbags package: pip install ".[bags]" in the clone.') from None
    path = _checked(path)
    is_ros1 = path.is_file() and path.suffix == ".bag"
    try:
        with ExitStack() as closing:
            if is_ros1:
                reader = closing.enter_context(highlevel.AnyReader([path]))
                yield OpenBag(reader, reader.deserialize)
                return
            # The few types that are read never change, so the bag's own definitions, as of services, need no parsing.
            types = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
            plain = _unpacked(path, Path(closing.enter_context(tempfile.TemporaryDirectory())))
            yield OpenBag(
                closing.enter_context(rosbag2.Reader(plain)),
                lambda data, kind: types.deserialize_cdr(_plain(data), kind),
            )
    except (NavgymError, PermissionError):
        raise
    except Exception as error:  # damage surfaces from rosbags, sqlite, struct and each decompressor
        cause = str(error).split(";")[0].rstrip(".")[:200] or type(error).__name__
        if SOUND_BUT_UNKNOWN.search(cause):
            raise NavgymError(
                f"The bag {path} is in a format that the rosbags package cannot read ({cause}). "
                "`ros2 bag convert` can write it as plain MCAP."
            ) from None
        mend = "rosbag reindex" if is_ros1 else "ros2 bag reindex"
        raise NavgymError(
            f"The bag {path} is damaged ({cause}). If its recording was cut short, `{mend}` may mend it."
        ) from None


def _checked(path: Path) -> Path:
    if not os.path.exists(path):
        raise NavgymError(f"There is no bag {path}.{letter_case_hint(path)}")
    path = path.parent if path.name == "metadata.yaml" else path
    if not ((path / "metadata.yaml").is_file() or (path.is_file() and path.name.endswith(FILES))):
        raise NavgymError(f"{path} is no bag. Name a .bag, .db3 or .mcap file, or a folder that has a metadata.yaml.")
    for file in path.iterdir() if path.is_dir() else [path]:
        note_input(file)
    return path


def _unpacked(path: Path, folder: Path) -> Path:
    if path.is_dir() or path.suffix != ".zstd":
        return path
    with path.open("rb") as packed, (folder / path.stem).open("wb") as plain:
        zstandard.ZstdDecompressor().copy_stream(packed, plain)
    return folder / path.stem


def _plain(data: bytes) -> bytes:
    """Only a bag's metadata.yaml says whether its messages are compressed, and a bare file comes without that."""
    return zstandard.ZstdDecompressor().decompressobj().decompress(data) if data[:4] == ZSTD_MAGIC else data
