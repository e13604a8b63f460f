"""The traffic rules as a filter: bots come to rest at their goals, and give way to their teammates."""

from typing import Protocol

import numpy as np

from navgym.body.state import Aims
from navgym.compiled import lean_kernel
from navgym.controllers import Team
from navgym.crowd.traffic.rules import apply_rules
from navgym.crowd.traffic.state import BOT, NO_PEER, TIE, Scene, new_bots
from navgym.filters.protocol import Filter, Situation
from navgym.geometry import vector_at
from navgym.planning.goal import TOLERANCE

TURN_FIRST = 2.5  # a differential drive's patience under the rules, so that it cannot orbit its goal


class Roster(Protocol):
    """Keeps the bots' traffic records."""

    def reset(self, mask: np.ndarray) -> None: ...

    def call(self, team: Team) -> tuple[np.ndarray, np.ndarray]:
        """All records, with the clocks of the team's moved on, and the (W, B) row of each body that has one."""


class TeamRoster:
    """For a team that is alone in its worlds, and decides at every step."""

    def __init__(self) -> None:
        self._records, self._is_fresh = np.zeros(0, BOT), np.zeros(0, bool)

    def reset(self, mask: np.ndarray) -> None:
        self._is_fresh = self._is_fresh | mask if len(mask) == len(self._is_fresh) else np.ones(len(mask), bool)

    def call(self, team: Team) -> tuple[np.ndarray, np.ndarray]:
        if len(self._records) != len(team):
            self._records, self._is_fresh = np.zeros(len(team), BOT), np.ones(len(team), bool)
        dt = np.repeat(team.bodies.dt, team.count)
        self._records["now"] += dt
        if self._is_fresh.any():
            self._records[self._is_fresh] = _new_records(team, dt)[self._is_fresh]
            self._is_fresh[:] = False
        peers = np.full(team.bodies.present.shape, NO_PEER)
        peers[:, team.members] = np.arange(len(team)).reshape(team.shape)
        return self._records, peers


def _new_records(team: Team, dt: np.ndarray) -> np.ndarray:
    tolerance = np.minimum(TOLERANCE * team.radius, team.goal_tolerance / 2 or np.inf)
    ties = TIE * (np.arange(len(team)) % team.count) / team.count
    turn_rate = team.rows(team.bodies.max_turn_rate) if team.drive_kind.turns else np.inf
    acceleration = team.rows(team.bodies.max_acceleration)
    return new_bots(team.radius, team.max_speed, dt, tolerance, ties, acceleration, turn_rate)


class Traffic(Filter):
    name = "traffic"

    def __init__(self, roster: Roster | None = None) -> None:
        self._roster = roster or TeamRoster()

    def reset(self, mask: np.ndarray) -> None:
        self._roster.reset(mask)

    def __call__(self, actions: np.ndarray, situation: Situation) -> np.ndarray:
        team, bodies = situation.team, situation.team.bodies
        records, peers = self._roster.call(team)
        deciding = np.zeros((team.shape[0], team.members.stop), bool)
        deciding[:, team.members] = bodies.active[:, team.members]
        _post(records, peers, deciding, team.aims.waypoint if team.goals is None else team.goals, team.aims)
        scene = Scene(bodies.position, bodies.velocity, bodies.radius, team.visible, deciding, peers, bodies.level)
        steered_count = apply_rules(scene, team.barriers, records)
        rows = team.rows(peers)
        situation.status[:] = records["status"][rows]
        if not steered_count:
            return actions
        velocity = records["velocity"][rows].view(float).reshape(-1, 2)
        situation.wanted = np.where(records["steered"][rows, None], team.actions_for(velocity, TURN_FIRST), actions)
        return situation.wanted


@lean_kernel
def _post(records: np.ndarray, peers: np.ndarray, deciding: np.ndarray, goals: np.ndarray, aims: Aims) -> None:
    for world in range(deciding.shape[0]):
        for body in range(deciding.shape[1]):
            if deciding[world, body]:
                bot = records[peers[world, body]]
                bot.goal = vector_at(goals, world, body)
                bot.waypoint = vector_at(aims.waypoint, world, body)
                bot.remaining = aims.remaining[world, body]
