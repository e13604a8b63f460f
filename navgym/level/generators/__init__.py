"""Random levels. Each generator draws from the `numpy.random.Generator` it is given, and from nothing else."""

from navgym.level.generators.barn_lane import clutter
from navgym.level.generators.building import rooms
from navgym.level.generators.field import obstacle_field
from navgym.level.generators.landscape import terrain
from navgym.level.generators.scanned import hallways, ragged

__all__ = ["clutter", "hallways", "obstacle_field", "ragged", "rooms", "terrain"]
