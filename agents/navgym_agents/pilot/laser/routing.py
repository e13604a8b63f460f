"""ScanPilot's route stage, from the caller's goal to a waypoint. Places are complex numbers."""

import dataclasses
import math
import reprlib
from typing import Any, NamedTuple

import numpy as np
import shapely

from navgym.errors import NavgymError
from navgym.geometry import as_complex, as_pairs, dot, unit
from navgym.memory import SCAN_PERIOD, Memory, Scans
from navgym.navmesh import NavMesh, Path
from navgym.navmesh.fallback import fallback_meshes
from navgym.navmesh.navigator import Navigator
from navgym.perception.perception import FIXED
from navgym_agents.pilot.arguments import as_numbers
from navgym_agents.pilot.laser.base import Base
from navgym_agents.pilot.laser.map_walls import MapWalls, Placement
from navgym_agents.pilot.laser.perception import ScanPerception
from navgym_agents.pilot.laser.seen_space import MOST_LIDARS
from navgym_agents.pilot.laser.view import near_any

LEAST_REACH, REACH_TIME = 0.5, 0.5  # metres, and seconds at top speed, from a path's point at which it is passed
WIDEST_MISS = 2.0  # metres to the side at which it still is
MOST_SHIFT, LENGTH_DOUBT = 1.0, 0.1  # metres, and the share by which the rest of the same path may differ
SAME_WALL = 0.15  # metres by which a map and a scan may disagree
WAITING_ROOM = 0.3  # metres more, so that a person can get out of a door
PERSON_NEAR, ROUTE_POINTS = 3.0, 80  # metres, and the points of a route that cover those
MAP_MARGINS = (0.35, 0.1)  # metres that a route keeps from a map's walls where it can, since localisation errs
MESH_LOOKAHEAD = 0.5  # metres
FIRST = np.zeros(1, np.int64)


class Goal(NamedTuple):
    points: np.ndarray  # to be passed in order; the robot stops at the last
    heading: float | None  # to end with

    @property
    def end(self) -> complex:
        return complex(self.points[-1])


class Course(NamedTuple):
    waypoint: complex
    remaining: float  # metres to the end, by way of the waypoint
    is_last_leg: bool  # no other point of the caller's lies ahead
    is_direct: bool  # the end comes next
    open_way: float  # metres after which the map has no way on, or a person stands in the way; else infinite


def as_goal(value: Any) -> Goal | None:
    if value is None:
        return None
    rows = np.atleast_2d(as_numbers(value.points if isinstance(value, Path) else value))
    if rows.ndim != 2 or rows.shape[1] not in (2, 3) or not len(rows) or not np.isfinite(rows).all():
        raise NavgymError(
            f"goal must be a finite (x, y) or (x, y, yaw), a list of either, or None, not {reprlib.repr(value)}."
        )
    heading = float(rows[-1, 2]) if rows.shape[1] == 3 else None
    if heading is not None and abs(heading) > 2 * math.tau:
        raise NavgymError(f"The goal's yaw must be in radians, not {heading:g}.")
    return Goal(as_complex(rows[:, :2]), heading)


class ScanRouter:
    """The path's next point is the navmesh's goal, and the navmesh's next corner is the memory's."""

    goal: Goal  # set it before each call
    course: Course  # of the last call

    def __init__(self, base: Base, perception: ScanPerception, memory: Any, navmesh: Any) -> None:
        if memory not in (True, False):
            raise NavgymError(f"memory must be True or False, not {reprlib.repr(memory)}.")
        self._base, self._perception = base, perception
        self._memory = Memory(1) if memory else None
        self._path = ViaPoints(np.empty(0, complex))
        self._reach = max(LEAST_REACH, 2 * base.mobility.radius, REACH_TIME * base.mobility.max_speed)
        self.use_map(navmesh)
        self.forget()

    def use_map(self, navmesh: Any) -> None:
        """Another thread may call this, so whoever reads `_navigator` or `walls` takes them once."""
        if not isinstance(navmesh, NavMesh | None):
            raise NavgymError(f"navmesh must be a navgym.NavMesh, not {reprlib.repr(navmesh)}.")
        navigator = walls = None
        if navmesh is not None:
            body = dataclasses.replace(navmesh.body, radius=navmesh.radius)
            navigator = Navigator(fallback_meshes(navmesh.level, body, MAP_MARGINS), 1)
            walls = MapWalls(navmesh, self._base.outline.radius)
            _on_mesh(navigator, 0j, 1 + 0j)  # these two compile now, and not while the robot drives
            walls.ranges(0j, 0.0, np.zeros(2), Placement())
            navigator.reset()
        self.navmesh, self._navigator, self._perception.walls = navmesh, navigator, walls

    def forget(self) -> None:
        """All that was seen, but not how much of the path is done."""
        if self._navigator is not None:
            self._navigator.reset()
        self._is_routed, self._sensed_at = False, np.full(MOST_LIDARS, -math.inf)
        if self._memory is not None:
            self._memory.reset(FIRST, self._base.mobility)

    def remember(self) -> None:
        """Put each lidar's newest scan in the memory, unless it has had one of late. People are left out."""
        perception = self._perception
        for feed in perception.feeds.values():
            scan = feed.newest
            if self._memory is None or scan is None or scan.time < self._sensed_at[feed.number] + SCAN_PERIOD - 1e-3:
                continue
            self._sensed_at[feed.number] = scan.time
            (sensor, heading, angles, ranges), is_body = scan.beams, scan.hits != FIXED
            if (walls := perception.walls) is not None:
                to_walls = walls.ranges(sensor, heading, angles, perception.map_frame)
                is_hidden = to_walls < ranges - SAME_WALL
                ranges, is_body = np.where(is_hidden, to_walls, ranges), is_body & ~is_hidden
            given = (sensor, heading, float(scan.range_max), perception.settings.noise)
            sensors, headings, reach, noise = (np.array([each]) for each in given)
            self._memory.sense(Scans(FIRST, sensors, headings, angles, ranges[None], is_body[None], reach, noise))

    def cancel(self) -> None:
        self._path, self._is_routed = ViaPoints(np.empty(0, complex)), False

    def __call__(self, moved: np.ndarray) -> None:
        perception, goal, position = self._perception, self.goal, self._perception.state.position
        if not np.array_equal(goal.points, self._path.points):
            self._path = self._path.changed_to(goal.points, position)
        self._is_routed = True
        path = self._path
        path.advance(position, self._reach, perception.points, self._base.mobility.radius)
        waypoint, beyond = complex(path.points[path.next]), float(path.left[path.next])
        open_way = math.inf
        if (navigator := self._navigator) is not None:
            frame = perception.map_frame
            on_map = frame.inner(position)
            corner, further = _on_mesh(navigator, on_map, frame.inner(waypoint))
            if corner != frame.inner(waypoint):
                waypoint, beyond = complex(frame.outer(np.array(corner))), beyond + further
            if not navigator.guide.has_path[0]:
                open_way = float(np.abs(np.diff(as_complex(navigator.guide.route(0)), prepend=on_map)).sum())
        distance = abs(waypoint - position)
        if self._memory is not None:
            standing = perception.bodies[perception.bodies["velocity"] == 0]
            self._memory.avoid(0, standing["centre"])
            trip = [
                np.array([each]) for each in (position, perception.state.heading, waypoint, perception.period, True)
            ]
            waypoint, distance = (each.item() for each in self._memory.guide(*trip))
            open_way = min(open_way, self._way_to_person(standing))
        remaining = distance + beyond
        is_direct = waypoint == goal.end and remaining < abs(goal.end - position) + 1e-6
        self.course = Course(waypoint, remaining, path.next == len(path.points) - 1, is_direct, open_way)
        self._base.aim(goal.end, waypoint, remaining)

    def _way_to_person(self, standing: np.ndarray) -> float:
        """The metres to the nearest person whom the route has found no way round."""
        position = self._perception.state.position
        gaps = np.abs(standing["centre"] - position) - standing["radius"]
        if self._memory is None or not (gaps < PERSON_NEAR).any():
            return math.inf
        route = shapely.LineString([(position.real, position.imag)] * 2 + self._memory.plan(0)[:ROUTE_POINTS].tolist())
        places = shapely.points(as_pairs(standing["centre"]))
        is_ahead = shapely.line_locate_point(route, places) > self._base.mobility.radius
        is_in_the_way = shapely.distance(route, places) < self._base.mobility.radius + standing["radius"] / 2
        return float(gaps[is_ahead & is_in_the_way].min(initial=math.inf)) - WAITING_ROOM

    @property
    def route(self) -> np.ndarray:
        if not self._is_routed:
            return np.empty((0, 2))
        route = as_pairs(self._path.points[self._path.next :])
        if (navigator := self._navigator) is not None:
            corners = self._perception.map_frame.outer(as_complex(navigator.guide.route(0)[:-1]))
            route = np.vstack([as_pairs(corners), route])
        return route if self._memory is None else np.vstack([self._memory.route(0)[:-1], route])

    @property
    def remembered(self) -> np.ndarray:
        return np.empty((0, 2)) if self._memory is None else self._memory.points(0)


def _on_mesh(navigator: Navigator, position: complex, goal: complex) -> tuple[complex, float]:
    """The next corner, and the length from there on."""
    waypoints, remaining = navigator.aim(np.array([position]), np.array([goal]))
    corner = complex(waypoints[0])
    if abs(corner - position) < MESH_LOOKAHEAD:  # a waypoint at its feet would slow the robot down
        points = np.append(position, as_complex(navigator.guide.route(0)))
        corner = complex(np.interp(MESH_LOOKAHEAD, np.abs(np.diff(points, prepend=position)).cumsum(), points))
    if abs(corner - goal) < 1e-6:
        return goal, 0.0
    return corner, max(float(remaining[0]) - abs(corner - position), 0.0)


class ViaPoints:
    """Which of a path's points comes `next`."""

    def __init__(self, points: np.ndarray, start: complex = 0j) -> None:
        self.points, self.next = points, 0
        self._legs = np.diff(points, prepend=start)
        self.left = np.abs(self._legs).sum() - np.abs(self._legs).cumsum()
        self.left[-1:] = 0.0

    def changed_to(self, points: np.ndarray, position: complex) -> "ViaPoints":
        """A path with the same rest goes on, even if it is slightly shifted or has other points. Any other begins."""
        path = ViaPoints(points, position)
        if len(self.points) and abs(points[-1] - self.points[-1]) < MOST_SHIFT:
            is_as_long = np.abs(path.left - self.left[self.next]) < MOST_SHIFT + LENGTH_DOUBT * path.left
            apart = np.where(is_as_long, np.abs(points - self.points[self.next]), math.inf)
            if apart.min() < MOST_SHIFT:
                path.next = int(apart.argmin())
        return path

    def advance(self, position: complex, reach: float, obstacles: np.ndarray, radius: float) -> None:
        """Go on past the points that are within reach, that lie behind, or that an obstacle covers."""
        while self.next < len(self.points) - 1:
            point, (before, after) = self.points[self.next : self.next + 1], self._legs[self.next : self.next + 2]
            offset = position - point[0]
            is_behind = abs(offset) < WIDEST_MISS and min(dot(offset, before), dot(offset, unit(after))) >= 0
            is_covered = abs(offset) < 2 * WIDEST_MISS and near_any(point, obstacles, np.full(1, radius))[0]
            if not (abs(offset) < reach or is_behind or is_covered):
                return
            self.next += 1
