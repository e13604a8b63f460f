"""Levels like a robot's scanned map: pixel walls that are turned, rough and speckled."""

import math

import numpy as np
import shapely
from PIL import Image, ImageDraw

from navgym.level.generators.building import floor_plan
from navgym.level.generators.placing import Frame
from navgym.level.level import Level

SIZE = 20.0
TILE_CHANCE = 0.15
SPREAD = 36.0  # metres of the square in which `hallways` lie
ROOM_SIDES, HALLWAY_LENGTHS, HALLWAY_WIDTHS = (3.0, 6.5), (6.5, 10.0), (0.9, 1.9)


def ragged(rng: np.random.Generator) -> Level:
    """A building or a cave about 20 m across, in pixels of 0.05-0.1 m or, now and then, in 1 m tiles.

    Its floor is in one piece, but some passages are too tight for the default body.
    """
    if rng.random() < TILE_CHANCE:
        cell, free = 1.0, _cave(rng, 24, grain=3.0) & (rng.random((24, 24)) > 0.04)
    else:
        cell = rng.uniform(0.05, 0.1)
        free = _building(rng, cell) if rng.random() < 0.65 else _cave(rng, round(SIZE / cell), grain=1.8 / cell)
        free = _speckled(rng, _roughened(rng, free), cell)
    return _traced(free, cell, "ragged")


def hallways(rng: np.random.Generator) -> Level:
    """Four to seven rooms in pixels, joined by hallways so narrow that two bodies of 0.3 m pass in only some."""
    cell, count = rng.uniform(0.05, 0.1), rng.integers(4, 8)
    image = Image.new("1", (math.ceil(SPREAD / cell),) * 2)
    pen, rooms = ImageDraw.Draw(image), [Frame(SPREAD / 2, SPREAD / 2, rng.uniform(0, math.pi / 2))]

    def paint(frame: Frame, length: float, width: float) -> None:
        corners = [frame.point(x * length / 2, y * width / 2) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
        pen.polygon([(x / cell, y / cell) for x, y in corners], fill=True)

    for _ in range(20 * count):
        last, length = rooms[rng.integers(len(rooms))], rng.uniform(*HALLWAY_LENGTHS)
        hallway = Frame(*last.point(*rng.uniform(-0.8, 0.8, 2)), last.angle + rng.integers(4) * math.pi / 2)
        room = Frame(*hallway.point(length), last.angle)
        is_inside = max(abs(room.x - SPREAD / 2), abs(room.y - SPREAD / 2)) < SPREAD / 2 - ROOM_SIDES[1]
        if len(rooms) < count and is_inside and all(math.dist(room[:2], other[:2]) > ROOM_SIDES[1] for other in rooms):
            rooms.append(room)
            paint(Frame(*hallway.point(length / 2), hallway.angle), length, rng.uniform(*HALLWAY_WIDTHS))
    for room in rooms:
        paint(room, *rng.uniform(*ROOM_SIDES, 2))
    free = _speckled(rng, _roughened(rng, np.array(image)), cell)
    return _traced(free, cell, "hallways")


def _traced(free: np.ndarray, cell: float, name: str) -> Level:
    rings = sorted(_rings(_largest_part(free)), key=lambda ring: ring[:, 0].min())
    return Level(shapely.Polygon(rings[0] * cell, [ring * cell for ring in rings[1:]]), name=name)


def _building(rng: np.random.Generator, cell: float) -> np.ndarray:
    size, angle = rng.uniform(16.0, SIZE), rng.uniform(0, math.pi / 2) if rng.random() < 0.75 else rng.normal(0, 0.02)
    pixels = math.ceil(size * (abs(math.cos(angle)) + abs(math.sin(angle))) / cell) + 4
    image = Image.new("1", (pixels, pixels))
    pen, building = ImageDraw.Draw(image), Frame(pixels / 2, pixels / 2, angle)

    def paint(frame: Frame, length: float, width: float, free: bool) -> None:
        corners = [frame.point(x * length, y * width) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
        pen.polygon([building.point((x - size / 2) / cell, (y - size / 2) / cell) for x, y in corners], fill=free)

    chambers, corridors, doors = floor_plan(rng, size)
    for box in chambers + corridors + doors:
        # Painting takes in every pixel that a shape touches, which would eat through thin walls.
        length, width = (side / 2 - cell / 2 if side > 0.5 else side / 2 + 2 * cell for side in box.sides)
        paint(Frame((box.left + box.right) / 2, (box.bottom + box.top) / 2), length, width, True)
    for x, y, turn, length, width in rng.random((rng.integers(8, 30), 5)).tolist():
        paint(Frame(x * size, y * size, turn * math.pi), 0.1 + 0.7 * length, 0.05 + 0.35 * width, False)
    return np.array(image)


def _cave(rng: np.random.Generator, pixels: int, grain: float) -> np.ndarray:
    """Where smooth noise, with bumps `grain` pixels apart, is low. It rises towards the rim."""
    noise = _smooth_noise(rng, pixels, grain) + 0.3 * _smooth_noise(rng, pixels, grain / 3)
    rim = np.linspace(-1.0, 1.0, pixels, dtype=np.float32) ** 8 * 2
    return noise + rim + rim[:, None] < rng.uniform(0.5, 1.0)


def _smooth_noise(rng: np.random.Generator, pixels: int, grain: float) -> np.ndarray:
    knots = math.ceil(pixels / grain)
    coarse = Image.fromarray(rng.standard_normal((knots, knots), dtype=np.float32))
    return np.asarray(coarse.resize((pixels, pixels), Image.Resampling.BICUBIC))


def _roughened(rng: np.random.Generator, free: np.ndarray) -> np.ndarray:
    """Walls grow by a pixel here and there."""
    inner = np.zeros_like(free)
    inner[1:-1, 1:-1] = free[:-2, 1:-1] & free[2:, 1:-1] & free[1:-1, :-2] & free[1:-1, 2:]
    beside_wall = np.flatnonzero(free & ~inner)
    rough = free.copy()
    rough.flat[beside_wall[rng.random(len(beside_wall)) < rng.uniform(0.02, 0.2)]] = False
    return rough


def _speckled(rng: np.random.Generator, free: np.ndarray, cell: float) -> np.ndarray:
    """Chair legs and stray returns."""
    speckled, count = free.copy(), round(free.size * cell**2 * rng.uniform(0.02, 0.15))
    for row, column, tall, wide in rng.integers([0, 0, 1, 1], [*free.shape, 4, 4], (count, 4)).tolist():
        speckled[row : row + tall, column : column + wide] = False
    return speckled


def _largest_part(free: np.ndarray) -> np.ndarray:
    """The largest joined floor, framed by wall, with no two pixels that meet only at a corner."""
    from scipy import ndimage

    free = np.pad(free, 1)
    while True:
        low_left, low_right, top_left, top_right = free[:-1, :-1], free[:-1, 1:], free[1:, :-1], free[1:, 1:]
        pinched = (low_left == top_right) & (low_right == top_left) & (low_left != low_right)
        if not pinched.any():
            break
        low_left &= ~pinched
        low_right &= ~pinched
    parts, _ = ndimage.label(free)
    return parts == np.bincount(parts[free]).argmax()


def _rings(free: np.ndarray) -> list[np.ndarray]:
    """The outlines of such a floor. Along any row or column of the grid, their corners pair off in order."""
    turns = free[:-1, :-1] ^ free[:-1, 1:] ^ free[1:, :-1] ^ free[1:, 1:]
    y, x = np.divmod(np.flatnonzero(turns), turns.shape[1])
    by_column = np.argsort(x, kind="stable")
    column_partner = np.empty_like(by_column)
    column_partner[by_column] = by_column[np.arange(len(x)) ^ 1]
    corners, partner, seen, rings = np.column_stack([x, y]), column_partner.tolist(), [False] * len(x), []
    for corner in range(len(x)):
        ring: list[int] = []
        while not seen[corner]:
            seen[corner] = seen[corner ^ 1] = True
            ring += (corner, corner ^ 1)
            corner = partner[corner ^ 1]
        if ring:
            rings.append(corners[ring])
    return rings
