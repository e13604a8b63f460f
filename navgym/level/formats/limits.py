"""How much a file may hold. Input past a limit is refused before the work that it would cause."""

from navgym.errors import LevelError

MAX_BYTES = 128_000_000  # of one file, and of a map's tile layers once decompressed
MAX_PIXELS = 100_000_000  # also cells and tiles
MAX_VERTICES = 1_000_000
MAX_ELEMENTS = 1_000_000  # of XML
MAX_NESTING = 64


def require_within(count: float, limit: int, what: str) -> None:
    if count > limit:
        raise LevelError(f"It has more than the limit of {limit:,} {what}. Crop or simplify it.")
