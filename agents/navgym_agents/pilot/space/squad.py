"""A pilot's bots at work in their space. It is made anew when bots come or go, and for a copy."""

import math
from typing import Any, NamedTuple

import numpy as np
import pymunk

from navgym.body.drives import DISC_DRIVES
from navgym.errors import NavgymError
from navgym.level.barriers import Barriers, compile_edges
from navgym.navmesh import NavMesh
from navgym_agents.pilot.control_loop import ControlLoop, as_goals
from navgym_agents.pilot.local_worlds import BOT
from navgym_agents.pilot.space.levels import as_segments
from navgym_agents.pilot.space.obstacles import MarkedGround, add_obstacles
from navgym_agents.pilot.space.planning.router import Marks
from navgym_agents.pilot.space.reader import SpaceReader
from navgym_agents.pilot.space.shared import SharedSpace
from navgym_agents.pilot.space.wayfinding import Wayfinder, Ways

TIMES = ("now", "then", "ticket", "claim", "yields_until", "insists_until")  # in a traffic record


class Setup(NamedTuple):
    space: pymunk.Space
    controller: Any
    dt: float
    drive: str | None
    units_per_metre: Any  # None until it has been chosen
    navmesh: NavMesh | None
    plans: bool
    hazards: tuple[pymunk.Shape, ...] = ()
    floors: tuple[pymunk.Shape, ...] = ()
    ledges: Barriers | None = None


class Member(NamedTuple):
    """A body, and the arguments that may differ from one to the next."""

    body: pymunk.Body
    radius: float
    max_speed: float
    max_acceleration: float
    max_turn_rate: float | None
    margin: float | None
    tolerance: float | None


class Past(NamedTuple):
    """What the first members of a new squad carry over."""

    bots: np.ndarray
    commands: np.ndarray
    rng_counter: np.ndarray
    was_in_space: np.ndarray
    now: float
    interval: float
    ways: Ways | None


class Squad:
    def __init__(self, shared: SharedSpace, setup: Setup, members: list[Member], past: Past | None) -> None:
        self._shared, self._bodies = shared, [member.body for member in members]
        self._rows: dict[pymunk.Body, int] = {}
        self.loop = loop = ControlLoop(
            setup.controller,
            len(members),
            dt=setup.dt,
            drive=setup.drive,
            units_per_metre=setup.units_per_metre,
            board=shared.board,
            **{name: [getattr(member, name) for member in members] for name in Member._fields[1:]},
        )
        if loop.drive not in DISC_DRIVES:
            raise NavgymError("A wheeled Robot reads a lidar, so it needs ScanPilot; in a game use general-diffdrive.")
        self.setup = setup._replace(controller=loop.controller, units_per_metre=loop.scale)
        self._rows = dict(zip(self._bodies, loop.rows.tolist(), strict=True))
        shared.peers |= self._rows

        ledges = compile_edges([]) if setup.ledges is None else setup.ledges
        reach = loop.fan.range + float(loop.radius.max() + loop.margin.max())
        self._terrain = MarkedGround(1 / loop.scale, reach, ledges, np.zeros(len(ledges.barriers), np.int64))
        self._reader = SpaceReader(shared.cache, self._bodies)
        self._reader.mark(setup.hazards, setup.floors)
        # Noise that differs from bot to bot ends the stand-offs of velocity obstacles.
        self._rng_counter = np.array([abs(hash(tuple(body.position))) for body in self._bodies], np.uint64)
        loop.worlds.team.rng_counter, loop.worlds.team.breaks_symmetry = self._rng_counter, True
        self._was_in_space = np.zeros(len(members), bool)
        self._wayfinder: Wayfinder | None = None
        if past is not None:
            self._resume(past)

    def __del__(self) -> None:
        # Not weakref.finalize, which would hold the space, and with it a pilot that the game keeps on a body.
        self._shared.withdraw(self._rows)

    def steer(self, goal: Any) -> np.ndarray:
        loop, shared = self.loop, self._shared
        goals, removed, reads = as_goals(goal, len(self._bodies)), self._removed(), shared.cache.reads
        if removed:
            goals[removed] = math.nan
        if shared.peers.get(self._bodies[0]) != loop.rows[0]:  # another pilot has had the same body
            shared.peers |= self._rows
        nearby = self._reader.read_nearby(self._terrain.reach * loop.scale)
        loop.worlds.fill(add_obstacles, nearby, self._terrain, shared.board.bots)
        self._rng_counter += 1
        commands = loop.pursue(self.find_ways().aim(goals, shared.cache.reads - reads))
        if removed:
            commands[removed] = 0.0
        return commands

    def statuses(self) -> list[str]:
        statuses = self.loop.status
        for row in np.flatnonzero(self._wayfinder.cut_off()).tolist() if self._wayfinder else ():
            statuses[row] = "blocked" if statuses[row] == "arrived" else statuses[row]
        for row in self._removed():
            statuses[row] = "blocked"
        return statuses

    def reset(self) -> None:
        self.loop.reset()
        if self._wayfinder is not None:
            self._wayfinder.reset()

    def find_ways(self) -> Wayfinder:
        """Made when first needed, since a game may build its level after its pilots."""
        if self._wayfinder is None:
            setup, ledges = self.setup, as_segments(self._terrain.ledges, self.loop.scale)
            marks = Marks(frozenset(setup.hazards), frozenset(setup.floors)).with_segments(ledges)
            self._wayfinder = Wayfinder(self._shared, self._bodies, self.loop, marks, setup.navmesh, setup.plans)
        return self._wayfinder

    def past(self, rows: Any) -> Past:
        loop, ways = self.loop, self._wayfinder.past(rows) if self._wayfinder else None
        own = (loop.board.bots[loop.rows], loop.worlds.team.bodies.commands[:, BOT], self._rng_counter)
        return Past._make(
            [*(table[rows].copy() for table in (*own, self._was_in_space)), loop.now, loop.interval, ways]
        )

    def _resume(self, past: Past) -> None:
        loop, known, bots = self.loop, slice(len(past.bots)), past.bots.copy()
        if loop.board.now == 0:  # a copy keeps its clock, since other rounding would tip the rules' timers
            loop.now = loop.board.now = past.now
        for name in TIMES:
            bots[name] += loop.now - past.now
        loop.board.bots[loop.rows[known]], loop.interval = bots, past.interval
        loop.worlds.team.bodies.commands[known, BOT] = past.commands
        self._rng_counter[known], self._was_in_space[known] = past.rng_counter, past.was_in_space
        if past.ways is not None:
            self.find_ways().resume(past.ways)

    def _removed(self) -> list[int]:
        """The rows of the bodies that the game has taken out of the space."""
        outside = [row for row, body in enumerate(self._bodies) if body.space is None]
        removed = [row for row in outside if self._was_in_space[row]]
        self._was_in_space[:] = True
        for row in set(outside).difference(removed):
            self._was_in_space[row] = False
        return removed
