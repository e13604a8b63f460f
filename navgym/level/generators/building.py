"""Buildings: rooms and corridors joined by doors, with furniture and U-shaped traps."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import shapely

from navgym.level.generators.placing import Frame, Scatter, between, half_extents, require_size
from navgym.level.level import Level, Region

WALL = 0.2  # thickness
DOOR_WIDTHS = (0.9, 1.5)
PASSAGE = 0.9  # kept free around furniture, so that it blocks no door and cuts nothing off
LOOP_CHANCE = 0.2  # of a door that is not needed to join the rooms; few, so that dead ends remain


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def sides(self) -> tuple[float, float]:
        return self.right - self.left, self.top - self.bottom

    def flipped(self) -> "Box":
        """Mirrored in the line x = y, so that code written for one axis serves both."""
        return Box(self.bottom, self.left, self.top, self.right)


def rooms(rng: np.random.Generator, size: float = 24.0) -> Level:
    """A square building from (0, 0) with 6-12 rooms. Every part is reached through gaps of 0.9 m or more."""
    require_size(size, 16.0, 100.0)
    chambers, corridors, doors = floor_plan(rng, size)
    bounds = shapely.box(0, 0, size, size)
    floor = shapely.union_all(shapely.box(*np.array(chambers + corridors + doors).T))
    regions, pillars = [Region("wall", bounds.difference(floor).simplify(0))], []
    trap_room = max(chambers, key=lambda room: min(room.sides))
    for room in chambers:
        pieces, round_pieces = _furnish(rng, room, trap=room is trap_room or rng.random() < 0.25)
        regions += pieces
        pillars += round_pieces
    return Level(bounds, regions, pillars, name="rooms")


def floor_plan(rng: np.random.Generator, size: float) -> tuple[list[Box], list[Box], list[Box]]:
    """Rooms, corridors and the doors that join them all."""
    chambers = [Box(0.0, 0.0, size, size)]
    corridors: list[Box] = []
    count, corridor_count = rng.integers(6, 13), int(rng.integers(1, 4))
    while len(chambers) < count:
        room = max(chambers, key=lambda room: math.prod(room.sides) * (1 + rng.random()))
        chambers.remove(room)
        flip = room.sides[1] > room.sides[0] * rng.uniform(0.8, 1.25)
        with_corridor = len(corridors) < corridor_count and max(room.sides) > 12
        parts = _split(rng, room.flipped() if flip else room, with_corridor)
        first, second, *corridor = (part.flipped() if flip else part for part in parts)
        chambers += [first, second]
        corridors += corridor
    return chambers, corridors, _doors(rng, corridors + chambers, len(corridors))


def _split(rng: np.random.Generator, room: Box, with_corridor: bool) -> list[Box]:
    """The left and right rooms, then the corridor between them if there is one."""
    middle = between(room.left, room.right, rng.uniform(0.36, 0.64))
    half = rng.uniform(0.75, 1.2) + WALL if with_corridor else WALL / 2
    parts = [room._replace(right=middle - half), room._replace(left=middle + half)]
    if with_corridor:
        parts.append(room._replace(left=middle - half + WALL, right=middle + half - WALL))
    return parts


def _doors(rng: np.random.Generator, spaces: list[Box], corridor_count: int) -> list[Box]:
    """A random spanning tree that favours corridors, which come first in `spaces`, and a few more."""
    choices = []
    for flip, boxes in ((False, spaces), (True, [space.flipped() for space in spaces])):
        for (first, west), (second, east) in itertools.permutations(enumerate(boxes), 2):
            if abs(east.left - west.right - WALL) > 1e-6:
                continue
            low, high = max(west.bottom, east.bottom), min(west.top, east.top)
            if high - low >= DOOR_WIDTHS[1]:
                width = rng.uniform(*DOOR_WIDTHS)
                bottom = between(low, high - width, rng.random())
                door = Box(west.right, bottom, east.left, bottom + width)
                rank = rng.random() - 0.4 * ((first < corridor_count) + (second < corridor_count))
                choices.append((rank, first, second, door.flipped() if flip else door))
    group, doors = list(range(len(spaces))), []
    for _, first, second, door in sorted(choices):
        if group[first] != group[second] or rng.random() < LOOP_CHANCE:
            doors.append(door)
            group = [group[first] if member == group[second] else member for member in group]
    return doors


def _furnish(rng: np.random.Generator, room: Box, trap: bool) -> tuple[list[Region], list[tuple[float, float, float]]]:
    scatter, pieces, pillars = Scatter(PASSAGE), [], []
    if trap:
        depth, width = (min(half, min(room.sides) / 2 - PASSAGE) for half in rng.uniform(1.0, 2.0, 2))
        frame = _place(rng, room, depth, width, rng.integers(4) * math.pi / 2)
        if frame and min(depth, width) >= 0.8:
            scatter.add(frame.box(-depth, -width, depth, width), frame, math.hypot(depth, width))
            side = [(depth, width - WALL), (depth, width), (-depth, width)]
            corners = [(WALL - depth, width - WALL), *side]
            outline = corners + [(along, -across) for along, across in reversed(corners)]
            pieces.append(Region("wall", frame.polygon(outline), name="trap"))
    for kind, long, wide, turn in rng.random((min(int(math.prod(room.sides) / 14) + 1, 12), 4)).tolist():
        length, width = between(0.25, 1.1, long), between(0.2, 0.6, wide)
        if kind < 0.25:
            frame = _place(rng, room, width, width, 0.0)
            if frame and scatter.add(shapely.points(frame.x, frame.y), frame, width, thickness=width):
                pillars.append((frame.x, frame.y, width))
        elif frame := _place(rng, room, length, width, math.pi * (turn if kind < 0.6 else round(turn) / 2)):
            box = frame.box(-length, -width, length, width)
            if scatter.add(box, frame, math.hypot(length, width)):
                pieces.append(Region("wall", box))
    return pieces, pillars


def _place(rng: np.random.Generator, room: Box, half_length: float, half_width: float, angle: float) -> Frame | None:
    """A random spot for a turned box, a passage away from the room's walls."""
    margin_x, margin_y = (PASSAGE + extent for extent in half_extents(half_length, half_width, angle))
    if 2 * margin_x > room.sides[0] + 1e-9 or 2 * margin_y > room.sides[1] + 1e-9:
        return None
    x = between(room.left + margin_x, room.right - margin_x, rng.random())
    return Frame(x, between(room.bottom + margin_y, room.top - margin_y, rng.random()), angle)
