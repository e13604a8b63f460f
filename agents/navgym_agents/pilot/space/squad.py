"""A pilot's bots at work in their space. It is made anew when bots come or go, and for a copy."""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pymunk

from navgym.body.drives import DISC_DRIVES
from navgym.crowd.teams.state import SETTINGS
from navgym.errors import NavgymError
from navgym.filters import DiscArrival, Dodge, Shield
from navgym.filters.roster import surveyed
from navgym.level.barriers import Barriers, compile_edges
from navgym.navmesh import NavMesh
from navgym.pipeline import PILOT_FILTERS, Filtered, Pipeline, switches_of
from navgym.sensing.local_worlds import BOT
from navgym.status import ARRIVED, BLOCKED, STATUSES
from navgym_agents.pilot.arguments import as_goals
from navgym_agents.pilot.disc_bots import DiscBots, DiscSettings
from navgym_agents.pilot.roster import PilotRoster, Standing
from navgym_agents.pilot.space.levels import as_segments
from navgym_agents.pilot.space.perception import SpacePerception
from navgym_agents.pilot.space.router import Marks
from navgym_agents.pilot.space.shared import SharedSpace
from navgym_agents.pilot.space.wayfinding import Wayfinder, Ways

WHEEL_SKIN = 0.03  # of the radius; a game may move a wheeled body straight ahead and then turn it
TIMES = ("now", "decided_at", "ticket", "held_at", "queued_at")  # in a record
DISC_SETTINGS = ("radius", "max_speed", "max_acceleration", "max_turn_rate", "margin", "tolerance")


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
    priority: float
    hold: bool
    team: Hashable


class SquadState(NamedTuple):
    """What the first members of a new squad carry over."""

    records: np.ndarray
    commands: np.ndarray
    rng_counter: np.ndarray
    was_in_space: np.ndarray
    now: float
    interval: float
    ways: Ways | None


class Squad:
    """Builds the pipeline, and adapts its input and its units."""

    def __init__(self, shared: SharedSpace, setup: Setup, members: list[Member], state: SquadState | None) -> None:
        self._shared, self._bodies = shared, [member.body for member in members]
        self._rows: dict[pymunk.Body, int] = {}
        own: dict[str, Any] = {name: [getattr(member, name) for member in members] for name in DISC_SETTINGS}
        settings = DiscSettings(dt=setup.dt, drive=setup.drive, units_per_metre=setup.units_per_metre, **own)
        self.bots = bots = DiscBots(setup.controller, len(members), settings)
        if bots.drive not in DISC_DRIVES:
            raise NavgymError("A wheeled Robot reads a lidar, so it needs ScanPilot; in a game use general-diffdrive.")
        self.setup = setup._replace(units_per_metre=bots.scale)

        team, turns = bots.team, bots.team.drive_kind.turns
        if turns:
            team.bodies.radius[:, BOT] *= 1 + WHEEL_SKIN
        self.roster = PilotRoster(shared.records, bots, [Standing(*member[-3:]) for member in members])
        # Noise that differs from bot to bot ends the stand-offs of velocity obstacles.
        self._rng_counter = np.array([abs(hash(tuple(body.position))) for body in self._bodies], np.uint64)
        team.rng_counter = self._rng_counter
        team.breaks_symmetry = True
        self._to_units = np.array([bots.scale, 1.0 if turns else bots.scale])
        self._was_in_space = np.zeros(len(members), bool)

        ledges = compile_edges([]) if setup.ledges is None else setup.ledges
        marks = Marks(frozenset(setup.hazards), frozenset(setup.floors)).with_segments(as_segments(ledges, bots.scale))
        self._perception = perception = SpacePerception(shared, self._bodies, bots, self.roster.rows, ledges)
        perception.reader.mark(setup.hazards, setup.floors)
        self.wayfinder = Wayfinder(
            shared, self._bodies, bots, self.roster, perception, marks, setup.navmesh, setup.plans
        )
        filters = [DiscArrival(), Shield(), Dodge()]
        self.controller = Filtered(bots.controller, switches_of(setup.controller), PILOT_FILTERS, filters, self.roster)
        self._filters = set(self.controller.names(bots.drive))
        self.pipeline = Pipeline(
            team, perception, partial(_route, self.wayfinder, self.roster), team.move, self.controller
        )

        self.reset()
        self._rows = dict(zip(self._bodies, self.roster.rows.tolist(), strict=True))
        shared.piloted.enter(self._rows)
        if state is not None:
            self._resume(state)

    def __del__(self) -> None:
        # Not weakref.finalize, which would hold the space, and with it a pilot that the game keeps on a body.
        self._shared.piloted.withdraw(self._rows)

    def steer(self, goal: Any) -> np.ndarray:
        goals, removed = as_goals(goal, len(self._bodies)), self._removed()
        if removed:
            goals[removed] = math.nan
        if self._shared.piloted.rows.get(self._bodies[0]) != self.roster.rows[0]:  # another pilot has had the same body
            self._shared.piloted.enter(self._rows)
        self._rng_counter += 1
        self.wayfinder.goals = self._perception.goals = goals
        self.pipeline.step()
        commands = self.bots.team.bodies.commands[:, BOT, 0] * self._to_units
        if self._filters.isdisjoint(PILOT_FILTERS):  # paths still need the bots' clocks and headway
            surveyed(self.bots.team, self.roster)
        if "arrival" not in self._filters:
            commands[np.isnan(goals)] = 0.0
        if removed:
            commands[removed] = 0.0
        return commands

    def statuses(self) -> list[str]:
        codes = self._shared.records.bots["status"][self.roster.rows]
        if "arrival" not in self._filters:
            codes[self.bots.team.aims.remaining[:, BOT] <= self.bots.tolerance] = ARRIVED
        codes[self.wayfinder.cut_off() & (codes == ARRIVED)] = BLOCKED
        codes[self._removed()] = BLOCKED
        return STATUSES[codes].tolist()

    def reset(self) -> None:
        self.bots.worlds.forget()
        self.controller.reset(np.ones(len(self._bodies), bool))
        self.wayfinder.reset()

    def state(self, rows: Any) -> SquadState:
        return SquadState(
            records=self._shared.records.bots[self.roster.rows][rows].copy(),
            commands=self.bots.team.bodies.commands[rows, BOT].copy(),
            rng_counter=self._rng_counter[rows].copy(),
            was_in_space=self._was_in_space[rows].copy(),
            now=self.roster.now,
            interval=self.roster.interval,
            ways=self.wayfinder.ways(rows),
        )

    def _resume(self, state: SquadState) -> None:
        roster, known, records = self.roster, slice(len(state.records)), state.records.copy()
        if roster.shared.now == 0:  # a copy keeps its clock, since other rounding would tip the timers
            roster.now = roster.shared.now = state.now
        for name in TIMES:
            records[name] += roster.now - state.now
        for name in SETTINGS:
            records[name] = roster.shared.bots[name][roster.rows[known]]
        records["contact_count"] = 0  # they name rows that are gone
        roster.shared.bots[roster.rows[known]] = records
        roster.interval = state.interval
        self.bots.team.bodies.commands[known, BOT] = state.commands
        self._rng_counter[known] = state.rng_counter
        self._was_in_space[known] = state.was_in_space
        if state.ways is not None:
            self.wayfinder.resume(state.ways)

    def _removed(self) -> list[int]:
        """The rows of the bodies that the game has taken out of the space."""
        outside = [row for row, body in enumerate(self._bodies) if body.space is None]
        removed = [row for row in outside if self._was_in_space[row]]
        self._was_in_space[:] = True
        for row in set(outside).difference(removed):
            self._was_in_space[row] = False
        return removed


def _route(wayfinder: Wayfinder, roster: PilotRoster, moved: np.ndarray) -> None:
    wayfinder(moved)
    roster.tell_time()
