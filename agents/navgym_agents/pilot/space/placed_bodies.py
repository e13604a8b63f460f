"""The velocities of bodies that a game moves by setting their position, which pymunk takes to stand still."""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel

LONGEST_PAUSE = 0.5  # seconds between two moves of one motion; a move that stands alone is a teleport
PATIENCE = 1.5  # times the last pause, for which the motion is taken to go on


class Placing(NamedTuple):
    time: float
    pause: float  # since the move before
    rates: tuple[float, ...]  # vx, vy and spin


class PlacedBodies:
    def __init__(self) -> None:
        self._ids, self._states = np.empty(0, np.uintp), np.empty((0, 6))
        self._moves: dict[int, Placing] = {}  # the last of each body that has moved of late
        self._now = 0.0

    def __bool__(self) -> bool:
        return bool(self._moves)

    def update(self, ids: np.ndarray, states: np.ndarray, now: float) -> None:
        before, known, self._now = self._states, self._ids, now
        self._ids, self._states = ids, states
        if ids.tobytes() != known.tobytes():
            ids, rows, rows_before = np.intersect1d(ids, known, return_indices=True)
            states, before = states[rows], before[rows_before]
        self._moves = {body: move for body, move in self._moves.items() if now - move.time <= LONGEST_PAUSE}
        row = _next_placed(states, before, 0)
        while row < len(ids):
            self._note(int(ids[row]), *(states[row, :3] - before[row, :3]).tolist())
            row = _next_placed(states, before, row + 1)

    def rates_of(self, body: int) -> tuple[float, ...] | None:
        """The vx, vy and spin of the body with this id, if it is being moved in this way."""
        move = self._moves.get(body)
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


@lean_kernel
def _next_placed(states: np.ndarray, before: np.ndarray, first: int) -> int:
    """The next body that has moved with no velocity. pymunk's rows are angle, x, y, vx, vy and spin."""
    for row in range(first, len(states)):
        now, then = states[row], before[row]
        has_moved = now[0] != then[0] or now[1] != then[1] or now[2] != then[2]
        if has_moved and now[3] == 0 and now[4] == 0 and now[5] == 0:
            return row
    return len(states)
