"""The records through which teammates plan together, and the scene that one decision makes of them."""

from typing import NamedTuple, Protocol

import numpy as np

from navgym.controllers import Team
from navgym.crowd.teams.state import BOT, NO_PEER, NOBODY, Scene, new_bots
from navgym.crowd.teams.survey import Roll, survey
from navgym.planning.goal import TOLERANCE


class Parties(NamedTuple):
    records: np.ndarray  # (P, n) BOT
    peers: np.ndarray  # (W, B) each body's place in its party, or NO_PEER
    now: np.ndarray  # (P,) seconds


class Roster(Protocol):
    def reset(self, mask: np.ndarray) -> None: ...

    def call(self, team: Team) -> Parties:
        """Once in each decision."""


class TeamRoster:
    """Each world's bots are a party, and decide at every step."""

    def __init__(self) -> None:
        self._records, self._now, self._is_fresh = np.zeros((0, 0), BOT), np.zeros(0), np.zeros(0, bool)

    def reset(self, mask: np.ndarray) -> None:
        self._is_fresh = self._is_fresh | mask if len(mask) == len(self._is_fresh) else np.ones(len(mask), bool)

    def call(self, team: Team) -> Parties:
        if self._records.shape != team.shape:
            self._records, self._now = np.zeros(team.shape, BOT), np.zeros(team.shape[0])
            self._is_fresh = np.ones(len(team), bool)
        self._now += team.bodies.dt
        if self._is_fresh.any():
            fresh = self._is_fresh.reshape(team.shape)
            self._now[fresh.all(axis=1)] = 0.0  # or rounding would make an episode depend on those before it
            self._records[fresh] = _new_records(team, fresh)
            self._is_fresh[:] = False
        peers = np.full(team.bodies.present.shape, NO_PEER)
        peers[:, team.members] = np.where(team.bodies.active[:, team.members], np.arange(team.count), NO_PEER)
        return Parties(self._records, peers, self._now)


def _new_records(team: Team, chosen: np.ndarray) -> np.ndarray:
    bodies = team.bodies
    radius, speed, acceleration, turn_rate = (
        each[:, team.members][chosen]
        for each in (bodies.radius, bodies.max_speed, bodies.max_acceleration, bodies.max_turn_rate)
    )
    dt = bodies.dt[chosen.nonzero()[0]]
    tolerance = np.minimum(TOLERANCE * radius, team.goal_tolerance / 2 or np.inf)
    return new_bots(radius, speed, dt, tolerance, acceleration, turn_rate if team.drive_kind.turns else np.inf)


def surveyed(team: Team, roster: Roster) -> Scene:
    bodies, (records, peers, now), visible = team.bodies, roster.call(team), team.visible
    deciding = np.zeros((team.shape[0], team.members.stop), bool)
    deciding[:, team.members] = bodies.active[:, team.members]
    shielded = visible if team.teammates is None else team.teammates
    goals = team.aims.waypoint if team.goals is None else team.goals
    scene = Scene(bodies, team.barriers, records, NOBODY, team.drive_kind.code, team.extra_steps, team.may_halt)
    return scene._replace(near=survey(scene, Roll(deciding, peers, visible, shielded, goals, team.aims, now)))
