"""Where walls probably go on behind a robot that has just started. Its tail would swing into them as it turned."""

import cmath

import numpy as np

from navgym.robot.outline import Outline, gap_to_point
from navgym_agents.pilot.laser.view import PosedScan

STRETCHES = (0.4, 0.2, 0.1)  # metres of wall from which its direction is taken
STRAIGHT = 0.02  # metres
SPACING = 0.02  # metres
EDGE_BEAMS = 3  # one of which must hit the wall
LEAST_GAP = 0.025  # metres from the outline


def continued_walls(view: PosedScan, centre: complex, outline: Outline) -> np.ndarray:
    """Points that carry on the straight surfaces at both edges of the view, as far as they pass near the robot."""
    hits, last = np.flatnonzero(np.isfinite(view.ranges)), len(view.ranges) - 1
    places, inverse = [], cmath.rect(1.0, -view.heading)
    for beams, edge in ((hits, 0), (hits[::-1], last)):
        if not len(beams) or abs(beams[0] - edge) >= EDGE_BEAMS or (way := _direction(view.points(beams))) is None:
            continue
        start = complex(view.points(beams[:1])[0])
        for distance in np.arange(SPACING, 2 * outline.radius + abs(view.sensor - centre), SPACING):
            gap = gap_to_point(outline, (start + distance * way - centre) * inverse)
            if gap < LEAST_GAP:
                break
            places += [start + distance * way] * (gap < outline.radius)
    return np.array(places, complex)


def _direction(points: np.ndarray) -> complex | None:
    """The unit vector along the longest straight stretch that ends at the first point, if there is one."""
    distances = np.abs(points - points[0])
    for stretch in STRETCHES:
        end = int(np.argmax(distances > stretch))
        if end > 2 and distances[end] < 1.5 * stretch:
            way = (points[0] - points[end]) / distances[end]
            if np.abs(((points[:end] - points[0]) / way).imag).max() < STRAIGHT:
                return complex(way)
    return None
