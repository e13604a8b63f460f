"""Levels and slow, plain answers that the navmesh tests share."""

import numpy as np
import shapely
import shapely.affinity
from scipy.sparse.csgraph import dijkstra

from navgym.level.level import Level, Region


def wall(*box):
    return Region("wall", shapely.box(*box))


def room(*regions, pillars=(), size=(10, 10)):
    return Level(shapely.box(0, 0, *size), regions, pillars)


def jumble(seed, count=8, offset=0.0):
    """Turned boxes, spikes and pillars that overlap each other and the outline."""
    rng = np.random.default_rng(seed)
    shapes = [
        shapely.affinity.rotate(shapely.box(x, y, x + width, y + height), angle)
        for x, y, width, height, angle in rng.uniform([-1, -1, 0.05, 0.5, 0], [15, 15, 2.5, 4, 180], (count, 5))
    ]
    shapes += [shapely.Polygon(rng.uniform(0, 15, 2) + rng.uniform(-2, 2, (3, 2))) for _ in range(count // 2)]
    pillars = rng.uniform([0, 0, 0.05], [15, 15, 1.2], (count // 2, 3)) + np.array([offset, offset, 0])
    walls = [Region("wall", shapely.affinity.translate(shape, offset, offset)) for shape in shapes]
    return Level(shapely.box(offset, offset, offset + 15, offset + 15), walls, pillars)


def clearance(level, points):
    """The least distance from a polyline to any wall or pillar; negative if it leaves the ground."""
    line = shapely.LineString(points)
    if not level.unwalled.buffer(1e-7).covers(line):
        return -1.0
    to_pillars = shapely.distance(line, shapely.points(level.pillars[:, :2])) - level.pillars[:, 2]
    return to_pillars.min(initial=line.distance(level.unwalled.boundary))


def shortest_lengths(area, points):
    """Between every two points, by Dijkstra over the whole visibility graph."""
    nodes = np.vstack([points, np.unique(shapely.get_coordinates(area), axis=0)])
    one, other = np.triu_indices(len(nodes), 1)
    lines = shapely.linestrings(np.stack([nodes[one], nodes[other]], axis=1))
    padded = area.buffer(1e-9, join_style="mitre")
    shapely.prepare(padded)
    graph = np.zeros((len(nodes), len(nodes)))
    graph[one, other] = shapely.length(lines) * shapely.covers(padded, lines)
    return dijkstra(graph, directed=False, indices=range(len(points)))[:, : len(points)]


def ledge_level(height=1.0, stairs=False):
    """A platform over x < 8 of a 20 x 10 m room, with a staircase along its top wall if asked."""
    regions = [Region("floor", shapely.box(0, 0, 8, 10), height=height)]
    if stairs:
        regions.append(Region("stairs", shapely.box(8, 8, 12, 10), start=(12, 9, 0), end=(8, 9, height), steps=16))
    return room(*regions, size=(20, 10))


def hills(seed):
    """Platforms, pits, stairs, ramps both gentle and steep, lava and walls, thrown over each other."""
    rng = np.random.default_rng(seed)
    regions = []
    for kind in rng.choice(["floor", "floor", "floor", "stairs", "ramp", "hazard", "wall"], 12):
        centre, (length, width) = rng.uniform(2, 18, 2), rng.uniform(1, 5, 2)
        angle, height = rng.uniform(0, 2 * np.pi), rng.choice([-2, -0.8, 0.3, 0.6, 1, 1.4, 2])
        half = np.array([np.cos(angle), np.sin(angle)]) * length / 2
        box = shapely.LineString([centre - half, centre + half]).buffer(width / 2, cap_style="flat")
        slope = {"start": (*(centre - half), 0), "end": (*(centre + half), height)}
        keys = {"floor": {"height": height}, "ramp": slope, "stairs": {**slope, "steps": 7}}.get(kind, {})
        regions.append(Region(str(kind), box, **keys))
    return room(*regions, size=(20, 20))
