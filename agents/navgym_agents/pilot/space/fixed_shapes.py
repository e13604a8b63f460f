"""The shapes of a space that paths must go round, and what has become of them."""

import itertools
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pymunk

from navgym.planning.segments import SEGMENT
from navgym_agents.pilot.space.shapes import DYNAMIC, STATIC, contact_of, corners_of


class Pose(NamedTuple):
    """All of a fixed shape that a game can change, as far as it is cheap to read."""

    contact: tuple[int, ...]
    box: pymunk.BB
    position: pymunk.Vec2d
    angle: float


class FixedShapes:
    """Static shapes, the segments and polygons of kinematic bodies at rest, and any that stand in a bot's way.

    Shapes that come or go are noticed at once. Other changes are found by looking at a few shapes at a time, in turn.
    """

    def __init__(self, space: pymunk.Space, is_bot: Callable[[pymunk.Body], bool]) -> None:
        self.space, self._is_bot = space, is_bot
        self.poses: dict[pymunk.Shape, Pose | None] = {}  # None while it is not fixed
        self.listeners: weakref.WeakSet[Any] = weakref.WeakSet()  # each is told to `notice` a shape that changed
        self._changeable: dict[pymunk.Shape, None] = {}  # not static, or seen to change
        self._in_the_way: set[pymunk.Shape] = set()
        self._turns: tuple[deque[pymunk.Shape], ...] = (deque(), deque())
        self._newest: pymunk.Shape | None = None
        self.look_at(space.shapes)
        self._changeable = {shape: None for shape in space.shapes if shape.sensor or _body_type(shape) != STATIC}

    def update(self, looks: int) -> None:
        shapes: Any = self.space.shapes
        newest = next(reversed(shapes), None)
        if newest is not self._newest or len(shapes) != len(self.poses):
            added = list(itertools.takewhile(lambda shape: shape not in self.poses, reversed(shapes)))
            self.look_at([*added, newest] if newest else [])
            for suspects in (self._changeable, self.poses):
                if len(shapes) != len(self.poses):
                    self.look_at([shape for shape in suspects if shape not in shapes])
            if len(shapes) != len(self.poses):  # an old shape was added again after a new one
                self.look_at([shape for shape in shapes if shape not in self.poses])
            self._newest = newest
        groups: tuple[Iterable[pymunk.Shape], ...] = (self._changeable, self.poses)
        for turn, everyone in zip(self._turns, groups, strict=True):
            if not turn:
                turn.extend(everyone)
            self.look_at([turn.popleft() for _ in range(min(looks, len(turn)))])

    def look_at(self, shapes: Iterable[pymunk.Shape]) -> None:
        present = self.space.shapes
        for shape in shapes:
            before, pose = self.poses.get(shape), self._pose_of(shape) if shape in present else None
            if shape not in present:
                self.poses.pop(shape, None)
                self._changeable.pop(shape, None)
                self._in_the_way.discard(shape)
            elif pose != before or shape not in self.poses:
                self.poses[shape], self._changeable[shape] = pose, None
            if pose != before:
                for listener in self.listeners:
                    listener.notice(shape)

    def suspect(self, shapes: Iterable[pymunk.Shape]) -> None:
        """These have long been near a bot that makes no headway. Any that stands still is fixed until it moves."""
        shapes = list(shapes)
        self._in_the_way.update(shapes)
        self.look_at(shapes)

    def _pose_of(self, shape: Any) -> Pose | None:
        body = shape.body
        if (body_type := body.body_type) != STATIC:
            is_loose = body_type == DYNAMIC or isinstance(shape, pymunk.Circle)
            if (is_loose and shape not in self._in_the_way) or self._is_bot(body):
                return None
            if body.velocity != (0, 0) or body.angular_velocity:
                self._in_the_way.discard(shape)
                return None
        return Pose(contact_of(shape), shape.bb, body.position, body.angle)


def _body_type(shape: Any) -> int:
    return shape.body.body_type


def segments_of(shapes: Iterable[Any]) -> tuple[np.ndarray, np.ndarray]:
    """The SEGMENTs of the shapes' outlines, and how many each has."""
    rows, counts = [], []
    for shape in shapes:
        origin, turn, radius = complex(*shape.body.position), complex(*shape.body.rotation_vector), shape.radius
        corners = [origin + complex(*corner) * turn for corner in corners_of(shape)]
        sides = range(len(corners) if len(corners) > 2 else 1)
        rows += [(corners[side - 1], corners[side] - corners[side - 1], radius, False) for side in sides]
        counts.append(len(sides))
    return np.array(rows, SEGMENT), np.array(counts, int)
