"""Reading the shapes around bots out of a pymunk space, through its public queries.

Reading a shape costs more than avoiding it, so the pilots of one space share what they read within a frame.
"""

import itertools
import math
from array import array
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pymunk
import pymunk.batch

from navgym_agents.pilot.space.piloted import PilotedBodies, read_motions
from navgym_agents.pilot.space.placed_bodies import PlacedBodies
from navgym_agents.pilot.space.shapes import (
    CONTACT,
    EVERYTHING,
    OUTLINE,
    STATIC,
    contact_of,
    contacts_of_bot,
    corners_of,
    motion_of,
)

UNMARKED, HAZARD, IGNORED = range(3)
MOVERS_REACH = 2  # times that for fixed shapes, since a mover may come to meet the bot
FIELDS = pymunk.batch.BodyFields
STATE = FIELDS.BODY_ID | FIELDS.POSITION | FIELDS.ANGLE | FIELDS.VELOCITY | FIELDS.ANGULAR_VELOCITY


class Shapes(NamedTuple):
    outlines: np.ndarray  # OUTLINE
    contacts: np.ndarray  # CONTACT
    corners: np.ndarray  # complex


class NearbyShapes(NamedTuple):
    shapes: Shapes  # all those near any bot, and maybe more
    marks: np.ndarray  # one per shape
    parts: np.ndarray  # CONTACT, bot after bot
    parts_end: np.ndarray  # (n,); a bot that sleeps has none


class BodyReading(NamedTuple):
    motion: tuple[float, ...] | None  # None if it is not finite
    body_type: int


class ShapeCache:
    """The shapes that have been read since the space last changed, but for those of piloted bodies."""

    def __init__(self, space: pymunk.Space, piloted: PilotedBodies) -> None:
        self.space, self.round, self._piloted = space, 0, piloted
        self.reads = 0  # shapes, in all rounds
        self._buffer, self._state = pymunk.batch.Buffer(), (0, b"")
        self.states = np.empty((0, 6))  # each body's angle, x, y, vx, vy and spin
        self.placed = PlacedBodies()
        self._forget()

    def _forget(self) -> None:
        self.read: dict[pymunk.Shape, None] = {}
        self._bodies: dict[pymunk.Body, BodyReading] = {}
        self._outlines, self._contacts, self._corners = array("d"), array("Q"), array("d")
        self._covered: dict[tuple[float, bool], set[tuple[int, int]]] = {}
        self._shapes: Shapes | None = None
        self.is_complete = False

    def refresh(self, last_round: int | None, now: float, own_rows: np.ndarray) -> None:
        """Start again if a body has moved, the number of shapes has changed, or the caller is new or has seen this."""
        self._buffer.clear()
        pymunk.batch.get_space_bodies(self.space, STATE, self._buffer)
        ids = np.frombuffer(self._buffer.int_buf(), np.uintp).copy()
        self.states = states = np.frombuffer(self._buffer.float_buf()).reshape(-1, 6).copy()
        state, table = (len(self.space.shapes), states[:, :3].tobytes()), self._piloted.table
        is_new = last_round == self.round or state != self._state
        if is_new:
            self.round, self._state = self.round + 1, state
            self.placed.update(ids, states, now)
        if not is_new and last_round is not None:
            read_motions(table, own_rows, ids, states)
            return
        self._forget()
        read_motions(table, np.arange(len(table)), ids, states)
        for row, body in enumerate(table["id"].tolist() if self.placed else ()):
            if rates := self.placed.rates_of(body):
                table["motion"]["velocity"][row], table["motion"]["spin"][row] = complex(*rates[:2]), rates[2]

    def cover(self, x: float, y: float, reach: float, movers_only: bool) -> None:
        """Read the shapes within `reach` of (x, y), in whole cells so that one query serves neighbours too."""
        if self.is_complete:
            return
        if 2 * (len(self.read) + len(self._piloted.rows)) > len(self.space.shapes):
            self.add(self.space.shapes)  # the rest costs less than asking for it piece by piece
            self.is_complete = True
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

    def add(self, shapes: Iterable[Any], movers_only: bool = False) -> None:
        for shape in shapes:
            if shape in self.read:
                continue
            body = shape.body
            if body in self._piloted.rows:
                continue
            motion, body_type = self._bodies.get(body) or self._read_body(body)
            if motion is None or (movers_only and body_type == STATIC):
                continue
            first = len(self._corners) // 2
            self._corners.extend(itertools.chain(*corners_of(shape)))
            self._outlines.extend((*motion, shape.radius, first, len(self._corners) // 2, body_type, *shape.bb))
            self._contacts.extend(contact_of(shape))
            self.read[shape], self._shapes = None, None
            self.reads += 1

    def _read_body(self, body: pymunk.Body) -> BodyReading:
        x, y, vx, vy, angle, spin = motion_of(body)
        body_type = body.body_type
        if self.placed and body_type != STATIC and not (vx or vy or spin):
            vx, vy, spin = self.placed.rates_of(body.id) or (vx, vy, spin)
        motion = (x, y, vx, vy, angle, spin)
        reading = BodyReading(motion if math.isfinite(sum(motion)) else None, body_type)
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

    def refresh(self, now: float, rows: np.ndarray) -> None:
        self._cache.refresh(self._round, now, rows)
        self._round = self._cache.round

    def read_nearby(self, awake: list[int], places: np.ndarray, reach: float) -> NearbyShapes:
        """Round the bots with these numbers. `places` are those of all the bots."""
        cache, parts, parts_end = self._cache, array("Q"), np.zeros(len(self._bodies), np.int64)
        for bot, place in zip(awake, places[awake].tolist(), strict=True):
            if not cache.is_complete:
                cache.cover(place.real, place.imag, reach, movers_only=False)
                cache.cover(place.real, place.imag, MOVERS_REACH * reach, movers_only=True)
            parts.extend(contacts_of_bot(self._bodies[bot]))
            parts_end[bot] = len(parts) * parts.itemsize // CONTACT.itemsize
        cache.add([shape for shape in self._hidden if shape.space is cache.space])
        marks = bytearray(
            [self._marks.get(shape, UNMARKED) for shape in cache.read] if self._marks else len(cache.read)
        )
        return NearbyShapes(cache.shapes, np.frombuffer(marks, np.uint8), np.frombuffer(parts, CONTACT), parts_end)
