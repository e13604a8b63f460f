"""ScanPilot's route stage, from the caller's goal to a waypoint. Places are complex numbers."""

import dataclasses
import math
import reprlib
from typing import Any, NamedTuple

import numpy as np

from navgym.errors import NavgymError
from navgym.geometry import as_complex, as_pairs, dot, unit
from navgym.memory import SCAN_PERIOD, Memory, Scans
from navgym.navmesh import NavMesh, Path
from navgym.navmesh.fallback import guiding_meshes
from navgym.navmesh.navigator import Navigator
from navgym_agents.pilot.arguments import as_numbers
from navgym_agents.pilot.laser.base import Base
from navgym_agents.pilot.laser.perception import ScanPerception
from navgym_agents.pilot.laser.view import near_any

LEAST_REACH, REACH_TIME = 0.5, 0.5  # metres, and seconds at top speed, from a path's point at which it is passed
WIDEST_MISS = 2.0  # metres to the side at which it still is
MOST_SHIFT = 1.0  # metres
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
    open_way: float  # metres after which the map has no way on; infinite if it has one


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
        if not isinstance(navmesh, NavMesh | None):
            raise NavgymError(f"navmesh must be a navgym.NavMesh in the odometry's frame, not {reprlib.repr(navmesh)}.")
        self._base, self._perception = base, perception
        self._memory = Memory(1) if memory else None
        self._navigator = None
        if navmesh is not None:
            body = dataclasses.replace(navmesh.body, radius=navmesh.radius)
            self._navigator = Navigator(guiding_meshes(navmesh.level, body), 1)
        self._path = ViaPoints(np.empty(0, complex))
        self._reach = max(LEAST_REACH, 2 * base.mobility.radius, REACH_TIME * base.mobility.max_speed)
        self.forget()

    def forget(self) -> None:
        """All that was seen, but not how much of the path is done."""
        if self._navigator is not None:
            self._navigator.reset()
        self._is_routed, self._sensed_at = False, -math.inf
        if self._memory is not None:
            self._memory.reset(FIRST, self._base.mobility)

    def remember(self) -> None:
        """Put the newest scan in the memory, unless it has had one of late."""
        perception = self._perception
        if (
            self._memory is None
            or not perception.has_scan
            or perception.scanned_at < self._sensed_at + SCAN_PERIOD - 1e-3
        ):
            return
        self._sensed_at = perception.scanned_at
        view = perception.reader.view(0)
        moving = np.zeros((1, len(view.ranges)), bool)
        if not perception.is_still.all():
            moving[0, perception.reader.beams(0)] = ~perception.is_still
        given = (view.sensor, view.heading, float(perception.range_max), perception.settings.noise)
        sensor, heading, reach, noise = (np.array([each]) for each in given)
        self._memory.sense(Scans(FIRST, sensor, heading, view.angles, view.ranges[None], moving, reach, noise))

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
        if self._navigator is not None:
            waypoint, further = _on_mesh(self._navigator, position, waypoint)
            beyond += further
            if not self._navigator.guide.has_path[0]:
                open_way = float(np.abs(np.diff(as_complex(self._navigator.guide.route(0)), prepend=position)).sum())
        distance = abs(waypoint - position)
        if self._memory is not None:
            trip = [
                np.array([each]) for each in (position, perception.state.heading, waypoint, perception.period, True)
            ]
            waypoint, distance = (each.item() for each in self._memory.guide(*trip))
        remaining = distance + beyond
        is_direct = waypoint == goal.end and remaining < abs(goal.end - position) + 1e-6
        self.course = Course(waypoint, remaining, path.next == len(path.points) - 1, is_direct, open_way)
        self._base.aim(goal.end, waypoint, remaining)

    @property
    def route(self) -> np.ndarray:
        if not self._is_routed:
            return np.empty((0, 2))
        route = as_pairs(self._path.points[self._path.next :])
        for planner in (self._navigator.guide if self._navigator else None, self._memory):
            route = route if planner is None else np.vstack([planner.route(0)[:-1], route])
        return route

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
        """The same path, slightly shifted as when a map's frame is corrected, goes on. Any other begins."""
        path = ViaPoints(points, position)
        if len(points) == len(self.points) and np.abs(points - self.points).max() < MOST_SHIFT:
            path.next = self.next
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
