"""Reading the shapes around bots out of a pymunk space, through its public queries.

Reading a shape costs more than avoiding it, so the pilots of one space share what they read within a frame.
"""

import itertools
import math
from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pymunk
import pymunk.batch

from navgym.crowd.traffic.state import NO_PEER
from navgym.errors import NavgymError
from navgym_agents.pilot.space.placed_bodies import PlacedBodies
from navgym_agents.pilot.space.shapes import (
    CONTACT,
    EVERYTHING,
    MOTION,
    OUTLINE,
    STATIC,
    contact_of,
    contacts_of_bot,
    corners_of,
    motion_of,
)

UNMARKED, HAZARD, IGNORED = range(3)
MOVERS_REACH = 2  # times that for fixed shapes, since a mover may come to meet the bot
POSE = pymunk.batch.BodyFields.POSITION | pymunk.batch.BodyFields.ANGLE


class Shapes(NamedTuple):
    outlines: np.ndarray  # OUTLINE
    contacts: np.ndarray  # CONTACT
    corners: np.ndarray  # complex


class NearbyShapes(NamedTuple):
    shapes: Shapes  # all those near any bot, and maybe more
    marks: np.ndarray  # one per shape
    bots: np.ndarray  # (n,) MOTION
    parts: np.ndarray  # CONTACT, bot after bot
    parts_end: np.ndarray  # (n,)


class BodyReading(NamedTuple):
    motion: tuple[float, ...] | None  # None if it is not finite
    body_type: int
    peer: int


class ShapeCache:
    """The shapes that have been read since the space last changed."""

    def __init__(self, space: pymunk.Space, peers: Mapping[pymunk.Body, int]) -> None:
        self.space, self.round, self._peers = space, 0, peers
        self.reads = 0  # shapes, in all rounds
        self._poses, self._state = pymunk.batch.Buffer(), (0, b"")
        self.placed = PlacedBodies(space)
        self._forget()

    def _forget(self) -> None:
        self.read: dict[pymunk.Shape, None] = {}
        self._bodies: dict[pymunk.Body, BodyReading] = {}
        self._outlines, self._contacts, self._corners = array("d"), array("Q"), array("d")
        self._covered: dict[tuple[float, bool], set[tuple[int, int]]] = {}
        self._shapes: Shapes | None = None
        self._complete = False

    def refresh(self, last_round: int | None, now: float) -> None:
        """Start again if a body has moved, the number of shapes has changed, or the caller is new or has seen this."""
        self._poses.clear()
        pymunk.batch.get_space_bodies(self.space, POSE, self._poses)
        state = (len(self.space.shapes), bytes(self._poses.float_buf()))
        if last_round == self.round or state != self._state:
            self.round, self._state = self.round + 1, state
            self.placed.update(now)
            self._forget()
        elif last_round is None:
            self._forget()

    def cover(self, x: float, y: float, reach: float, movers_only: bool) -> None:
        """Read the shapes within `reach` of (x, y), in whole cells so that one query serves neighbours too."""
        if self._complete:
            return
        cell = 2.0 ** round(math.log2(reach / 2))  # pilots of about one size share cells
        columns = range(int((x - reach) // cell), int((x + reach) // cell) + 1)
        rows = range(int((y - reach) // cell), int((y + reach) // cell) + 1)
        covered = self._covered.setdefault((cell, movers_only), set())
        if covered.issuperset(itertools.product(columns, rows)):
            return
        missing = set(itertools.product(columns, rows)) - covered
        covered |= missing
        xs, ys = zip(*missing, strict=True)
        box = pymunk.BB(min(xs) * cell, min(ys) * cell, (max(xs) + 1) * cell, (max(ys) + 1) * cell)
        self.add(self.space.bb_query(box, EVERYTHING), movers_only)
        if 2 * len(self.read) > len(self.space.shapes):  # the rest costs less than asking for it piece by piece
            self.add(self.space.shapes)
            self._complete = True

    def add(self, shapes: Iterable[Any], movers_only: bool = False) -> None:
        for shape in shapes:
            if shape in self.read:
                continue
            body = shape.body
            motion, body_type, peer = self._bodies.get(body) or self._read_body(body)
            if motion is None or (movers_only and body_type == STATIC):
                continue
            first = len(self._corners) // 2
            self._corners.extend(itertools.chain(*corners_of(shape)))
            self._outlines.extend((*motion, shape.radius, first, len(self._corners) // 2, body_type, peer, *shape.bb))
            self._contacts.extend(contact_of(shape))
            self.read[shape], self._shapes = None, None
            self.reads += 1

    def _read_body(self, body: pymunk.Body) -> BodyReading:
        x, y, vx, vy, angle, spin = motion_of(body)
        body_type = body.body_type
        if self.placed and body_type != STATIC and not (vx or vy or spin):
            vx, vy, spin = self.placed.rates_of(body) or (vx, vy, spin)
        motion = (x, y, vx, vy, angle, spin)
        reading = BodyReading(motion if math.isfinite(sum(motion)) else None, body_type, self._peers.get(body, NO_PEER))
        self._bodies[body] = reading
        return reading

    @property
    def shapes(self) -> Shapes:
        if self._shapes is None:
            tables = ((self._outlines, OUTLINE), (self._contacts, CONTACT), (self._corners, np.dtype(complex)))
            self._shapes = Shapes(*(np.frombuffer(bytearray(table), kind) for table, kind in tables))
        return self._shapes


class SpaceReader:
    """One pilot's use of the cache. It never sees the same one twice, so no change escapes its next reading."""

    def __init__(self, cache: ShapeCache, bodies: Sequence[pymunk.Body]) -> None:
        self._cache, self._bodies = cache, bodies
        self._round: int | None = None
        self.mark((), ())

    def mark(self, hazards: Sequence[pymunk.Shape], ignored: Iterable[pymunk.Shape]) -> None:
        self._marks = dict.fromkeys(ignored, IGNORED) | dict.fromkeys(hazards, HAZARD)
        # A query returns no shape that collides with nothing.
        self._hidden = [shape for shape in hazards if shape.filter.rejects_collision(EVERYTHING)]

    def read_nearby(self, reach: float, now: float) -> NearbyShapes:
        cache = self._cache
        cache.refresh(self._round, now)
        self._round = cache.round
        bots, parts, parts_end = [], array("Q"), []
        for bot in self._bodies:
            bots.append(motion := motion_of(bot))
            if not math.isfinite(sum(motion)):
                raise NavgymError(f"The position or velocity of {bot} is not finite; check its mass and moment.")
            cache.cover(motion[0], motion[1], reach, movers_only=False)
            cache.cover(motion[0], motion[1], MOVERS_REACH * reach, movers_only=True)
            parts.extend(contacts_of_bot(bot))
            parts_end.append(len(parts) * parts.itemsize // CONTACT.itemsize)
        cache.add([shape for shape in self._hidden if shape.space is cache.space])
        marks = bytearray(
            [self._marks.get(shape, UNMARKED) for shape in cache.read] if self._marks else len(cache.read)
        )
        return NearbyShapes(
            cache.shapes,
            np.frombuffer(marks, np.uint8),
            np.frombuffer(np.array(bots), MOTION),
            np.frombuffer(parts, CONTACT),
            np.array(parts_end),
        )
