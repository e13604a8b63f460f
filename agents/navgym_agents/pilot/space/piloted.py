"""The bodies that the pilots of a space steer. Their motion is read in one batch, and their shapes only for filters."""

from collections.abc import Iterable

import numpy as np
import pymunk

from navgym.compiled import lean_kernel
from navgym_agents.pilot.space.shapes import CONTACT, MOTION, joint_contact

# `index` is the body's place in pymunk's batch, or -1 while it is not in the space.
PILOTED = np.dtype([("motion", MOTION), ("contact", CONTACT), ("id", "u8"), ("index", "i8")])
NOBODY = 0  # an id


class PilotedBodies:
    """`table` has a row for each of the shared records."""

    def __init__(self) -> None:
        self.rows: dict[pymunk.Body, int] = {}
        self.table = np.zeros(0, PILOTED)

    def enter(self, rows: dict[pymunk.Body, int]) -> None:
        """These bodies leave any other pilot that has had them."""
        missing = max(rows.values()) + 1 - len(self.table)
        if missing > 0:
            self.table = np.concatenate([self.table, np.zeros(missing, PILOTED)])
            self.table["index"][-missing:] = -1
        self.withdraw({body: self.rows[body] for body in rows if body in self.rows})
        self.rows |= rows
        self.table["id"][list(rows.values())] = [body.id for body in rows]
        self.read_filters(rows)

    def withdraw(self, rows: dict[pymunk.Body, int]) -> None:
        """These bodies have lost their pilot, unless another has them now."""
        for body, row in rows.items():
            if self.rows.get(body) == row:
                self.rows.pop(body, None)
                self.table["id"][row], self.table["index"][row] = NOBODY, -1

    def read_filters(self, bodies: Iterable[pymunk.Body]) -> None:
        contacts = self.table["contact"]
        for body in bodies:
            contacts[self.rows[body]] = joint_contact(body)


@lean_kernel
def read_motions(table: np.ndarray, rows: np.ndarray, ids: np.ndarray, states: np.ndarray) -> None:
    """From pymunk's batch, whose rows are angle, x, y, vx, vy and spin."""
    for row in rows:
        body = table[row]
        if body.id != NOBODY and not (0 <= body.index < len(ids) and ids[body.index] == body.id):
            body.index = _index_of(body.id, ids)
        if body.index >= 0:
            state, motion = states[body.index], body.motion
            motion.angle, motion.spin = state[0], state[5]
            motion.origin, motion.velocity = complex(state[1], state[2]), complex(state[3], state[4])


@lean_kernel
def _index_of(wanted: int, ids: np.ndarray) -> int:
    for index in range(len(ids)):
        if ids[index] == wanted:
            return index
    return -1
