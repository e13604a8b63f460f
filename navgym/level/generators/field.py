"""An open square with scattered pillars and boxes."""

import math
from numbers import Integral

import numpy as np
import shapely

from navgym.errors import NavgymError
from navgym.level.generators.placing import Frame, Scatter, between, half_extents, require_size
from navgym.level.level import Level, Region

GAP = 0.8
NARROWEST, WIDEST = 0.5, 2.5
MAX_COUNT = 2000
MAX_MISSES = 2000  # in a row; past this the square is as good as full


def obstacle_field(rng: np.random.Generator, count: int = 20, size: float = 20.0) -> Level:
    """A walled square from (0, 0) with `count` pillars and turned boxes, 0.8 m or more from each other and the wall."""
    require_size(size, 2.0)
    if isinstance(count, bool) or not isinstance(count, Integral) or not 0 <= count <= MAX_COUNT:
        raise NavgymError(f"The number of obstacles must be a whole number from 0 to {MAX_COUNT}, not {count!r}.")
    scatter, boxes, pillars, misses = Scatter(GAP), [], [], 0
    while (placed := len(boxes) + len(pillars)) < count:
        if misses > MAX_MISSES:
            raise NavgymError(
                f"Only {placed} of {count} obstacles fit {GAP} m apart in {size:g} x {size:g} m. "
                "Ask for fewer, or for a larger size."
            )
        if misses % 20 == 0:  # a shape gets many tries, or small ones would be favoured
            is_round, length, width = rng.random() < 0.5, *(rng.uniform(NARROWEST, WIDEST, 2) / 2).tolist()
        misses += 1
        across, up, turn = rng.random(3).tolist()
        angle = turn * math.pi
        margin_x, margin_y = (length, length) if is_round else half_extents(length, width, angle)
        if max(margin_x, margin_y) + GAP > size / 2:
            continue
        x = between(GAP + margin_x, size - GAP - margin_x, across)
        y = between(GAP + margin_y, size - GAP - margin_y, up)
        frame = Frame(x, y, angle)
        if is_round:
            if scatter.add(shapely.points(x, y), frame, length, thickness=length):
                pillars.append((x, y, length))
                misses = 0
        elif scatter.add(box := frame.box(-length, -width, length, width), frame, math.hypot(length, width)):
            boxes.append(Region("wall", box))
            misses = 0
    return Level(shapely.box(0, 0, size, size), boxes, pillars, name="obstacles")
