"""Level files: one reader per format, chosen by the file's extension."""

from navgym.level.formats.load import load_level
from navgym.level.formats.native import save_level

__all__ = ["load_level", "save_level"]
