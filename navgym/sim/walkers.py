"""Driving a simulation's walkers, without solving what is known already or can wait."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import lean_kernel
from navgym.controllers import Controller, Hrvo, Orca, Rvo, Team, Vo
from navgym.crowd.avoid import Agents, avoid
from navgym.geometry import dot, shortened, vector_at
from navgym.loading import make_controller
from navgym.sim.pool import CasePool, Recording

FAR_BEYOND_FAN = 1.5  # metres
FAR_INTERVAL = 4  # steps between the decisions of a walker that far from every robot


class Turn(NamedTuple):
    """One step of the walkers, bodies `first` onwards."""

    first: int
    case: np.ndarray  # (W,) index into the recording, or -1
    step: np.ndarray  # (W,) how many the episode has had
    far: float  # metres from every robot beyond which a walker decides less often
    deciding: np.ndarray  # (W, B) bool, to be filled
    aiming: np.ndarray  # (W, B) bool, to be filled: who needs a waypoint for the next step


class MixedWalkers(Controller):
    """Walkers who differ in their controllers, or in whether they see the robots. `case` is each world's."""

    def __init__(self, pool: CasePool, case: np.ndarray) -> None:
        self._pool, self._case = pool, case
        self._controllers = {kind: make_controller(kind.controller) for kind in pool.walker_kinds}

    def reset(self, mask: np.ndarray) -> None:
        for controller in self._controllers.values():
            controller.reset(mask)

    def act(self, team: Team) -> np.ndarray:
        actions = np.zeros((len(team), 2))
        for kind, controller in self._controllers.items():
            members = self._pool.walker_kinds[kind][self._case].ravel()
            if members.any():
                known = np.ones(team.bodies.present.shape, bool)
                known[:, : team.first] = kind.sees_robot
                chosen = team.checked(replace(team, known=known).decide(controller))
                actions[members] = chosen.reshape(-1, 2)[members]
        return actions


class WalkerDriver:
    """Walkers that do not see the robot do the same in every play of a case, so their velocities are recorded once.

    That holds for the velocity-obstacle controllers, which have no memory. Others are asked at every step.
    """

    def __init__(self, team: Team, controller: Controller, pool: CasePool) -> None:
        self.team, self.controller, self.pool = team, controller, pool
        worlds = team.shape[0]
        self.aiming = np.ones(team.bodies.active.shape, bool)
        self._turn = Turn(
            team.first, np.full(worlds, -1), np.zeros(worlds, np.int64), np.inf, ~self.aiming, self.aiming
        )

    def save_on_far_walkers(self) -> None:
        """For training: walkers that no robot can sense decide less often, unless they are recorded."""
        self._turn = self._turn._replace(far=self.team.fan.range + FAR_BEYOND_FAN)

    def reset(self, worlds: np.ndarray, cases: np.ndarray, may_replay: bool) -> None:
        fresh = np.zeros(self.team.shape, bool)
        fresh[worlds] = True
        self.controller.reset(fresh.ravel())
        self.aiming[worlds] = True
        is_recorded = may_replay & ~self.pool.robots_seen[cases] & (cases < len(self.pool.recording.length))
        self._turn.case[worlds], self._turn.step[worlds] = np.where(is_recorded, cases, -1), 0

    def drive(self) -> None:
        team, settings, turn, recording = self.team, self.controller, self._turn, self.pool.recording
        if not isinstance(settings, Vo | Rvo | Hrvo | Orca) or type(settings).act is not Orca.act:
            team.control(settings)
            return
        worlds = np.empty(team.shape[0], np.int64)
        worlds = worlds[: _replay(team.bodies, recording, turn, worlds)]
        if len(worlds):
            some = team.part(worlds) if len(worlds) < team.shape[0] else team
            agents: Agents = some.as_agents()[0]
            preferred = np.zeros(agents.position.shape)
            preferred[:, team.members] = some.preferred_velocity(settings.arrival_time).reshape(*some.shape, 2)
            chosen = avoid(agents, preferred, turn.deciding[worlds], team.barriers, settings)
            _take_and_record(team.bodies, recording, turn, worlds, chosen)
        turn.step[:] += 1


@lean_kernel
def _replay(bodies: Bodies, recording: Recording, turn: Turn, unsolved: np.ndarray) -> int:
    """Set the velocities that are recorded. List and count the other running worlds, and mark who decides there."""
    count = 0
    for world in range(len(turn.case)):
        case, step, anyone = turn.case[world], turn.step[world], False
        is_known = case >= 0 and step < recording.length[case]
        for body in range(turn.first, bodies.active.shape[1]):
            is_active = bodies.active[world, body]
            if is_known or not is_active:
                velocity = recording.velocity[case, step, body - turn.first] if is_active else 0j
                bodies.velocity[world, body, 0], bodies.velocity[world, body, 1] = velocity.real, velocity.imag
            else:
                is_near = case >= 0 or step == 0 or _is_near_a_robot(bodies, world, body, turn)
                is_active = is_near or (step + body) % FAR_INTERVAL == 0
                turn.aiming[world, body] = is_near or (step + 1 + body) % FAR_INTERVAL == 0
                anyone |= is_active
            turn.deciding[world, body] = is_active
        unsolved[count] = world
        count += anyone
    return count


@lean_kernel
def _is_near_a_robot(bodies: Bodies, world: int, body: int, turn: Turn) -> bool:
    is_near = False
    for robot in range(turn.first):
        offset = vector_at(bodies.position, world, robot) - vector_at(bodies.position, world, body)
        is_near |= dot(offset, offset) < turn.far**2
    return is_near


@lean_kernel
def _take_and_record(bodies: Bodies, recording: Recording, turn: Turn, worlds: np.ndarray, chosen: np.ndarray) -> None:
    for row, world in enumerate(worlds):
        case, step = turn.case[world], turn.step[world]
        is_next = case >= 0 and step == recording.length[case] and step < recording.velocity.shape[1]
        for body in range(turn.first, bodies.active.shape[1]):
            if turn.deciding[world, body]:
                velocity = shortened(
                    vector_at(chosen, row, body), bodies.max_speed[world, body] * bodies.pace[world, body]
                )
                bodies.velocity[world, body, 0], bodies.velocity[world, body, 1] = velocity.real, velocity.imag
                if is_next:
                    recording.velocity[case, step, body - turn.first] = velocity
        if is_next:
            recording.length[case] += 1
