"""The tile numbers of a layer, from any of Tiled's encodings."""

import base64
import io
import zlib
from typing import Any

import numpy as np

from navgym.errors import LevelError
from navgym.level.formats.text import quoted


def decode_tiles(data: Any, encoding: Any, compression: Any, width: int, height: int) -> np.ndarray:
    """A (height, width) array of tile numbers, flip bits included."""
    count = width * height
    if isinstance(data, str) and encoding == "base64":
        content = _decompress(_from_base64(data), compression, 4 * count + 4)
        tiles = np.frombuffer(content, "<u4", len(content) // 4)
    elif isinstance(data, str) and encoding == "csv":
        tiles = _from_numbers(data.replace(",", " ").split(maxsplit=count + 1)[: count + 1])
    elif isinstance(data, list):
        tiles = _from_numbers(data)
    else:
        raise LevelError(f"Its tile data is missing, or has the unknown encoding {quoted(encoding)}.")
    if len(tiles) != count:
        found = "more" if len(tiles) > count else f"only {len(tiles):,}"
        raise LevelError(f"Its size is {width} x {height} tiles, but its data holds {found}.")
    return tiles.reshape(height, width)


def _from_numbers(numbers: list[Any]) -> np.ndarray:
    try:
        tiles = np.array(numbers, np.int64)
        if tiles.ndim == 1 and ((tiles >= -(2**31)) & (tiles < 2**32)).all():  # some exporters write flips as negative
            return tiles.astype(np.uint32)
    except (TypeError, ValueError, OverflowError):
        pass
    raise LevelError("Its data holds something other than tile numbers.")


def _from_base64(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise LevelError("Its base64 data is damaged or cut short.") from None


def _decompress(content: bytes, compression: Any, most: int) -> bytes:
    """At most `most` bytes, however far the content would expand."""
    if not compression:
        return content
    if compression not in ("zlib", "gzip", "zstd"):
        raise LevelError(f"Its compression {quoted(compression)} is not zlib, gzip or zstd.")
    import zstandard

    try:
        if compression == "zstd":
            return zstandard.ZstdDecompressor().stream_reader(io.BytesIO(content)).read(most)
        stream = zlib.decompressobj(zlib.MAX_WBITS | 32)  # either header
        expanded = stream.decompress(content, most)
        if stream.eof or len(expanded) == most:
            return expanded
    except (zlib.error, zstandard.ZstdError):
        pass
    raise LevelError(f"Its {compression} data is damaged or cut short.")
