"""The fast walk's number of pymunk queries does not grow with its range."""

from pathlib import Path

import shapely

from navgym.level.level import Level, Region
from navgym.world.walk import World
from navgym_training.bench.measure import Figure

SHORT, LONG = 1.0, 100.0


def measure(data: Path | None) -> list[Figure]:
    # The platform is off the way, but makes the walk look for rises and drops too.
    world = World(Level(shapely.box(0, 0, 120, 20), [Region("floor", shapely.box(10, 15, 20, 18), 2.0)]))
    figures = []
    for method, at_most in (("fast", 1.0), ("stepping", None)):
        short, long = (
            world.walk((5, 5), 0.0, max_distance=reach, method=method).queries  # type: ignore[arg-type]
            for reach in (SHORT, LONG)
        )
        name = f"{method} walk: queries at {LONG:g} m over those at {SHORT:g} m"
        figures.append(Figure(name, long / short, "x", at_most=at_most, note=f"{long} and {short}, out and back"))
    return figures
