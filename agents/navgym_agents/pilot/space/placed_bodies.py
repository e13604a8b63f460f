"""The velocities of bodies that a game moves by setting their position, which pymunk takes to stand still."""

import math
from typing import NamedTuple

import numpy as np
import pymunk
import pymunk.batch

FIELDS = pymunk.batch.BodyFields
STATE = FIELDS.BODY_ID | FIELDS.POSITION | FIELDS.ANGLE | FIELDS.VELOCITY | FIELDS.ANGULAR_VELOCITY
POSE, MOTION = slice(0, 3), slice(3, 6)  # of pymunk's row: angle, x, y, vx, vy and spin
LONGEST_PAUSE = 0.5  # seconds between two moves of one motion; a move that stands alone is a teleport
PATIENCE = 1.5  # times the last pause, for which the motion is taken to go on


class Placing(NamedTuple):
    time: float
    pause: float  # since the move before
    rates: tuple[float, ...]  # vx, vy and spin


class PlacedBodies:
    def __init__(self, space: pymunk.Space) -> None:
        self._space, self._buffer = space, pymunk.batch.Buffer()
        self._ids, self._states = np.empty(0, np.uintp), np.empty((0, 6))
        self._moves: dict[int, Placing] = {}  # the last of each body that has moved of late
        self._now = 0.0

    def __bool__(self) -> bool:
        return bool(self._moves)

    def update(self, now: float) -> None:
        self._buffer.clear()
        pymunk.batch.get_space_bodies(self._space, STATE, self._buffer)
        ids = np.frombuffer(self._buffer.int_buf(), np.uintp).copy()
        states = np.frombuffer(self._buffer.float_buf()).reshape(-1, 6).copy()
        before, known, self._now = self._states, self._ids, now
        self._ids, self._states = ids, states
        if ids.tobytes() != known.tobytes():
            ids, rows, rows_before = np.intersect1d(ids, known, return_indices=True)
            states, before = states[rows], before[rows_before]
        changes = states[:, POSE] - before[:, POSE]
        self._moves = {body: move for body, move in self._moves.items() if now - move.time <= LONGEST_PAUSE}
        for row in np.flatnonzero(changes.any(axis=1) & ~states[:, MOTION].any(axis=1)).tolist():
            self._note(int(ids[row]), *changes[row].tolist())

    def rates_of(self, body: pymunk.Body) -> tuple[float, ...] | None:
        """Its vx, vy and spin, if it is being moved in this way."""
        move = self._moves.get(body.id)
        if move is None or math.isinf(move.pause) or self._now - move.time > PATIENCE * move.pause:
            return None
        return move.rates

    def _note(self, body: int, turn: float, dx: float, dy: float) -> None:
        last = self._moves.get(body)
        pause = self._now - last.time if last and self._now > last.time else math.inf
        if math.isfinite(dx + dy + turn):
            self._moves[body] = Placing(
                self._now, pause, (dx / pause, dy / pause, math.remainder(turn, math.tau) / pause)
            )
