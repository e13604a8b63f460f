"""Plain and reciprocal velocity obstacles by sampling (van den Berg, Lin, Manocha 2008).

A candidate velocity costs `penalty_weight / time to collision + distance from the preferred velocity`. The inverse
of that time is its urgency here, since it needs no division and is 0 for a miss.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel, vector_kernel
from navgym.crowd.surroundings import (
    GOLDEN_ANGLE,
    Neighbourhood,
    Problem,
    Rules,
    Subject,
    look_around,
    make_surroundings,
)
from navgym.crowd.wall_planes import STRAIGHT
from navgym.geometry import cross, dot, shortened, unit

CLOSER_LOOK = 32  # more candidates around the best of the first ones
TIE_BREAK = 1e-4  # the weight of staying near the current velocity when there is no preference
TOUCHING = 1e-4  # metres; a smaller gap counts as this one
SOFT_GAP = 0.05  # of the contact distance; a smaller gap counts as this, or going deeper would beat a new touch
OVERLAP_URGENCY = 100.0  # per m/s too slow to be clear of another agent within the step


class Pattern(NamedTuple):
    """Where candidates lie in the unit disc, with +x towards the preferred velocity."""

    wide: np.ndarray
    close: np.ndarray  # about the best candidate, as far as the gaps in `wide`


class Candidates(NamedTuple):
    """Velocities under test. Single precision doubles the speed, and `exact` keeps the answer unrounded."""

    exact: np.ndarray
    x: np.ndarray
    y: np.ndarray
    urgency: np.ndarray  # of the first collision
    crowding: np.ndarray  # summed over overlaps, so that one does not hide another


class Disc(NamedTuple):
    """Something for a point at the origin to miss."""

    centre: complex
    radius: float
    velocity: complex
    least_gap: float


@functools.lru_cache(maxsize=16)
def sample_pattern(samples: int) -> Pattern:
    """Rest, slower speeds straight on, a ring at top speed, and a sunflower for the others."""
    straight = np.linspace(0, 1, 1 + samples // 50, endpoint=False)
    ring = np.exp(2j * np.pi * np.linspace(0, 1, samples // 4, endpoint=False))
    wide = np.concatenate([straight, ring, _sunflower(samples - len(straight) - len(ring))])
    return Pattern(wide, _sunflower(CLOSER_LOOK) * 2 / math.sqrt(samples))


def _sunflower(count: int) -> np.ndarray:
    turns = np.arange(count)
    return np.sqrt((turns + 0.5) / max(count, 1)) * np.exp(1j * GOLDEN_ANGLE * turns)


@kernel
def solve_sampled(first: int, end: int, problem: Problem, rules: Rules, pattern: Pattern) -> None:
    """Decide for the agents from `first` to `end` in the grid's order."""
    seen = make_surroundings(problem, rules)
    room = max(len(pattern.wide), len(pattern.close)) + 1
    rows = np.empty((4, room), np.float32)
    candidates = Candidates(np.empty(room, np.complex128), rows[0], rows[1], rows[2], rows[3])
    for index in range(first, end):
        world, slot = divmod(index, problem.deciding.shape[1])
        body = problem.grid.members[world, slot].body
        if problem.deciding[world, body]:
            velocity = _search(look_around(problem, rules, world, body, seen), seen, rules, pattern, candidates)
            problem.chosen[world, body, 0], problem.chosen[world, body, 1] = velocity.real, velocity.imag


@lean_kernel
def _search(subject: Subject, seen: Neighbourhood, rules: Rules, pattern: Pattern, candidates: Candidates) -> complex:
    """Try the wanted velocity; if that is not free, the current one and the whole disc, then closer to the best."""
    wanted = subject.preferred if rules.preference_weight > 0 else subject.velocity
    wanted_weight = rules.preference_weight if rules.preference_weight > 0 else TIE_BREAK
    scale = unit(wanted) * subject.max_speed
    best, least = shortened(wanted, subject.max_speed), np.inf
    for stage in range(3):
        spread, centre = (pattern.wide, 0j) if stage == 1 else (pattern.close, best)
        count = len(spread) + (stage == 1) if stage else 1
        for index in range(count):
            velocity = centre + spread[index] * scale if index < len(spread) else subject.velocity
            velocity = shortened(velocity, subject.max_speed) if stage else best
            candidates.exact[index], candidates.x[index], candidates.y[index] = velocity, velocity.real, velocity.imag
            candidates.urgency[index] = candidates.crowding[index] = 0
        _meet_neighbors(candidates, count, subject, seen.neighbors, rules.horizon)
        _meet_walls(candidates, count, subject, seen.walls)
        for index in range(count):
            miss, danger = candidates.exact[index] - wanted, candidates.urgency[index] + candidates.crowding[index]
            if stage == 0 and danger == 0:
                return best
            cost = rules.penalty_weight * danger + wanted_weight * math.sqrt(dot(miss, miss))
            if cost < least:
                best, least = candidates.exact[index], cost
    return best


@lean_kernel
def _meet_neighbors(
    candidates: Candidates, count: int, subject: Subject, neighbors: np.ndarray, horizon: float
) -> None:
    """With the neighbour doing its share, the two close at `(candidate - apex) / share`."""
    for index in range(subject.neighbor_count):
        neighbor = neighbors[index]
        share = max(neighbor.share, 1e-3)  # keeps the cone within single precision
        apex = neighbor.velocity * share + subject.velocity * (1 - share)
        overlap = neighbor.contact - math.sqrt(dot(neighbor.offset, neighbor.offset))
        if overlap > 0:
            towards = unit(neighbor.offset)
            allowed = dot(towards, apex) - share * overlap / subject.dt
            _meet_overlap(candidates, count, towards, allowed, OVERLAP_URGENCY)
        else:
            radius = neighbor.contact * share
            _meet_disc(candidates, count, Disc(neighbor.offset * share, radius, apex, SOFT_GAP * radius), 1 / horizon)


@lean_kernel
def _meet_walls(candidates: Candidates, count: int, subject: Subject, walls: np.ndarray) -> None:
    rate = 1 / subject.wall_horizon
    for index in range(subject.wall_count):
        wall = walls[index]
        end = wall.start + wall.along * wall.length
        if wall.length > 0:
            _meet_face(candidates, count, wall, rate)
        if wall.length == 0 or cross(wall.before, wall.along) > -STRAIGHT:
            _meet_corner(candidates, count, wall.start, wall.thickness, rate)
        if wall.length > 0 and cross(wall.along, wall.after) > 0 and cross(end, wall.after) > 0:  # next face unseen
            _meet_corner(candidates, count, end, wall.thickness, rate)


@lean_kernel
def _meet_corner(candidates: Candidates, count: int, centre: complex, radius: float, rate: float) -> None:
    """A corner that the agent already touches counts as just ahead, so that it may go anywhere but deeper."""
    _meet_disc(candidates, count, Disc(centre, min(radius, math.sqrt(dot(centre, centre))), 0j, TOUCHING), rate)


@vector_kernel
def _meet_disc(candidates: Candidates, count: int, disc: Disc, rate: float) -> None:
    """Raise each urgency to that of reaching a disc, unless it is below `rate`."""
    outside = max(dot(disc.centre, disc.centre) - disc.radius * disc.radius, 0.0)
    inverse = np.float32(1 / max(outside, 2 * disc.radius * disc.least_gap, TOUCHING * TOUCHING))
    power, least, zero = np.float32(outside), np.float32(rate), np.float32(0)
    centre_x, centre_y = np.float32(disc.centre.real), np.float32(disc.centre.imag)
    apex_x, apex_y = np.float32(disc.velocity.real), np.float32(disc.velocity.imag)
    for index in range(count):
        x, y = candidates.x[index] - apex_x, candidates.y[index] - apex_y
        towards = x * centre_x + y * centre_y
        discriminant = towards * towards - (x * x + y * y) * power
        urgency = (towards + np.sqrt(max(discriminant, zero))) * inverse
        hits = (discriminant > zero) & (urgency > least)
        candidates.urgency[index] = max(candidates.urgency[index], urgency if hits else zero)


@vector_kernel
def _meet_face(candidates: Candidates, count: int, face: np.record, rate: float) -> None:
    """The same for the flat of a face."""
    inverse = np.float32(1 / max(cross(face.along, face.start) - face.thickness, TOUCHING))
    along_x, along_y = np.float32(face.along.real), np.float32(face.along.imag)
    start = np.float32(dot(face.start, face.along))
    end, least, zero = start + np.float32(face.length), np.float32(rate), np.float32(0)
    for index in range(count):
        x, y = candidates.x[index], candidates.y[index]
        urgency, sideways = (along_x * y - along_y * x) * inverse, along_x * x + along_y * y
        hits = (urgency > least) & (sideways >= start * urgency) & (sideways <= end * urgency)
        candidates.urgency[index] = max(candidates.urgency[index], urgency if hits else zero)


@vector_kernel
def _meet_overlap(candidates: Candidates, count: int, towards: complex, allowed: float, weight: float) -> None:
    """Charge for each m/s beyond `allowed` towards a neighbour that the agent overlaps."""
    for index in range(count):
        excess = candidates.x[index] * towards.real + candidates.y[index] * towards.imag - allowed
        candidates.crowding[index] += weight * max(excess, 0.0)
