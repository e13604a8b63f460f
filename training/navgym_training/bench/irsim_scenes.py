"""The robot and the scenes of the IR-SIM benchmark, as IR-SIM's own world files describe them."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import shapely

from navgym.robot import Lidar, Robot

LENGTH, WIDTH, DT = 0.62, 0.44, 0.1
ROBOT = Robot(
    footprint=[(x * LENGTH / 2, y * WIDTH / 2) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))],
    max_speed=0.8,
    max_reverse_speed=0.3,
    max_turn_rate=1.5,
    max_acceleration=1.0,
    max_turn_acceleration=2.0,
    lidar=Lidar(mount=(0.2, 0.08, 0.0), fov=270, beams=360, range=10, noise=0.01),
)
SIDE, WALL = 10.0, 0.15  # metres
OBSTACLES, WALKERS, WALKER_RADIUS = 24, 5, 0.25
LEGS, LEAST_LEG = 8, 3.0  # of a walker's line, and metres
END_ROOM = 0.8  # metres round the start and the goal that are free
SPARE = 0.25  # metres by which a door, and some way through each room, is wider than the robot
GOAL_TOLERANCE = 0.3


class Walker(NamedTuple):
    """It walks to and fro along its line, whatever is in its way."""

    line: shapely.LineString
    speed: float


class IrsimScene(NamedTuple):
    start: tuple[float, float, float]
    goal: tuple[float, float]
    obstacles: list[shapely.Polygon]
    walkers: list[Walker]


def room(rng: np.random.Generator) -> IrsimScene:
    """From one side of a room to the other, among posts and boxes that may overlap."""
    start, goal = (1.0, rng.uniform(1, SIDE - 1)), (SIDE - 1, rng.uniform(1, SIDE - 1))
    ends = shapely.MultiPoint([start, goal])
    while True:
        obstacles = _walls()
        while len(obstacles) < 4 + OBSTACLES:
            if (obstacle := _furniture(rng)).distance(ends) > END_ROOM:
                obstacles.append(obstacle)
        free = shapely.box(0, 0, SIDE, SIDE) - shapely.union_all(obstacles).buffer((WIDTH + SPARE) / 2)
        if any(part.contains(ends) for part in shapely.get_parts(free)):
            return IrsimScene((*start, rng.uniform(-math.pi, math.pi)), goal, obstacles, [])


def pacers(rng: np.random.Generator) -> IrsimScene:
    """A room in which each walker paces across the line from the start to the goal, and turns round at once."""
    scene = room(rng)
    trip, solid = shapely.LineString([scene.start[:2], scene.goal]), shapely.union_all(scene.obstacles)
    shapely.prepare(solid)
    while len(scene.walkers) < WALKERS:
        lines = shapely.linestrings(rng.uniform(0, SIDE, (2000, 2, 2)))
        lines = lines[(shapely.length(lines) > LEAST_LEG) & shapely.intersects(lines, trip)]
        lines = lines[shapely.distance(lines, trip.boundary) > END_ROOM + WALKER_RADIUS]
        lines = lines[~shapely.dwithin(solid, lines, WALKER_RADIUS)]
        if not len(lines):
            return pacers(rng)
        scene.walkers.append(Walker(lines[0], rng.uniform(0.5, 1.0)))
    return scene


def wanderers(rng: np.random.Generator) -> IrsimScene:
    """A room in which each walker goes from one random place to the next that is in sight."""
    scene = room(rng)
    solid = shapely.union_all([*scene.obstacles, shapely.Point(scene.start[:2]).buffer(END_ROOM)])
    shapely.prepare(solid)
    while len(scene.walkers) < WALKERS:
        route = [rng.uniform(0, SIDE, 2)]
        while len(route) <= LEGS:
            ends = rng.uniform(0, SIDE, (100, 2))
            legs = shapely.linestrings(np.stack([np.broadcast_to(route[-1], ends.shape), ends], axis=1))
            ends = ends[(shapely.length(legs) > LEAST_LEG) & ~shapely.dwithin(solid, legs, WALKER_RADIUS)]
            if not len(ends):
                break
            route.append(ends[0])
        else:
            scene.walkers.append(Walker(shapely.LineString(route), rng.uniform(0.5, 1.0)))
    return scene


def door(rng: np.random.Generator) -> IrsimScene:
    """A wall across an empty room, whose one door is seldom in line with the start or the goal."""
    middle, half, left, right = rng.uniform(3, SIDE - 3), (WIDTH + SPARE) / 2, (SIDE - WALL) / 2, (SIDE + WALL) / 2
    parts = [shapely.box(left, 0, right, middle - half), shapely.box(left, middle + half, right, SIDE)]
    start = (left - rng.uniform(1, 3), middle + rng.uniform(-2, 2), rng.uniform(-math.pi, math.pi))
    return IrsimScene(start, (right + rng.uniform(1, 3), middle + rng.uniform(-2, 2)), _walls() + parts, [])


SCENES: dict[str, Callable[[np.random.Generator], IrsimScene]] = {
    "rooms": room,
    "pacers": pacers,
    "door": door,
    "wanderers": wanderers,
}


def world_file(scene: IrsimScene) -> dict[str, Any]:
    """What IR-SIM reads from YAML."""
    lidar = ROBOT.lidar
    sensor = {"name": "lidar2d", "range_max": lidar.range, "angle_range": math.radians(lidar.fov)}
    sensor |= {"number": lidar.beams, "offset": list(lidar.mount), "noise": True, "std": lidar.noise}
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "rectangle", "length": LENGTH, "width": WIDTH},
        "state": list(scene.start),
        "goal": [*scene.goal, 0.0],
        "goal_threshold": GOAL_TOLERANCE,
        "vel_min": [-ROBOT.max_reverse_speed, -ROBOT.max_turn_rate],
        "vel_max": [ROBOT.max_speed, ROBOT.max_turn_rate],
        "acce": [ROBOT.max_acceleration, ROBOT.max_turn_acceleration],
        "sensors": [sensor],
    }
    fixed = [
        {"shape": {"name": "polygon", "vertices": _listed(obstacle.exterior)[:-1]}, "state": [0, 0, 0]}
        for obstacle in scene.obstacles
    ]
    world = {"width": SIDE, "height": SIDE, "step_time": DT, "collision_mode": "unobstructed_obstacles"}
    return {"world": world, "robot": [robot], "obstacle": fixed + [_walking(walker) for walker in scene.walkers]}


def _walking(walker: Walker) -> dict[str, Any]:
    points = [[x, y, 0.0] for x, y in _listed(walker.line)]
    return {
        "kinematics": {"name": "omni"},
        "shape": {"name": "circle", "radius": WALKER_RADIUS},
        "behavior": {"name": "dash", "loop": True},
        "state": points[0],
        "goal": [points[1:] + points[-2::-1]],  # a plain list would be one goal for each of several objects
        "vel_min": [-walker.speed] * 2,
        "vel_max": [walker.speed] * 2,
    }


def _listed(line: shapely.Geometry) -> list[list[float]]:
    return shapely.get_coordinates(line).tolist()


def _walls() -> list[shapely.Polygon]:
    low, high = -WALL, SIDE + WALL
    sides = (low, low, high, 0), (low, SIDE, high, high), (low, 0, 0, SIDE), (SIDE, 0, high, SIDE)
    return [shapely.box(*side) for side in sides]


def _furniture(rng: np.random.Generator) -> shapely.Polygon:
    x, y = rng.uniform(0, SIDE, 2)
    if rng.random() < 0.5:
        return shapely.Point(x, y).buffer(rng.uniform(0.05, 0.5), quad_segs=4)
    half_length, half_width = rng.uniform(0.15, 0.75, 2)
    box = shapely.box(x - half_length, y - half_width, x + half_length, y + half_width)
    return shapely.affinity.rotate(box, rng.uniform(0, 180))
