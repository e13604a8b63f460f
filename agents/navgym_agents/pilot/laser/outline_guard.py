"""The guard of a wheeled Robot: the simulation's shield, and the rule that it goes only where it has seen."""

import cmath
import math

import numpy as np
import shapely

from navgym.body.state import Bodies, resting_bodies
from navgym.compiled import kernel
from navgym.controllers.outline_shield import OutlineRequest, shield_outlines
from navgym.geometry import as_complex
from navgym.robot import Robot
from navgym.robot.fleet import Fleet
from navgym.robot.surroundings import Surroundings
from navgym_agents.pilot.laser.guard import CREEP, Chassis, Situation, Verdict, WheeledGuard, stopping_path
from navgym_agents.pilot.laser.motion import STOP, Command, RobotState
from navgym_agents.pilot.laser.recent import SeenSpace
from navgym_agents.pilot.local_worlds import BOT

STEP = 0.05  # seconds
QUEUED_STEPS = 64  # cover the longest reaction time
RIM_POINTS = 40
REVERSING_PAUSE = 3.0  # seconds
TURNING_ROOM = 0.05  # metres round its disc
# What is tried in turn, as shares of the speed and of the turn rate that were asked for.
SHARES = ((1.0, 1.0), (0.8, 0.8), (0.6, 0.6), (0.5, 1.0), (0.4, 0.4), (0.25, 0.25), (0.1, 0.1), (0.0, 0.3))


class OutlineGuard(WheeledGuard):
    around: Surroundings  # the points to keep clear of
    _reversing_refused_at = -math.inf

    def __init__(self, chassis: Chassis, seen: SeenSpace, fleet: Fleet) -> None:
        super().__init__(chassis, seen)
        self._models, self._robot = fleet.models, fleet.robots[0]
        self._bodies = resting_bodies(1, 1, QUEUED_STEPS)
        self._bodies.dt[:], self._bodies.active[:] = STEP, True
        fit_body(self._bodies, fleet)
        self.rim = _rim(self._robot, chassis.clearance)

    def check(self, now: Situation, wanted: Command) -> Verdict:
        if not self._seen.in_view(0.0):
            self._looking_at = None
            return Verdict(STOP, "unknown ahead")
        if look := self._look(now):
            return look
        unseen = None
        for speed, turn in SHARES if wanted != STOP else ():
            command = Command(
                wanted.velocity * speed, wanted.turn_rate * (speed if self._robot.drive == "car" else turn)
            )
            if unseen is not None and abs(command.velocity) < CREEP:
                break
            if command != STOP and self._passes(now, command) and (unseen := self._first_unseen(now, command)) is None:
                return Verdict(command, None)
        if unseen is None:
            return Verdict(STOP, "blocked" if wanted != STOP else None)
        if wanted.velocity.real < 0:
            verdict = Verdict(STOP, "unknown ahead") if self._can_turn(now) else self._creep(now, wanted)
            self._reversing_refused_at = now.time if verdict.command == STOP else -math.inf
            return verdict
        return self._creep(now, wanted) if self._robot.drive == "car" else self._turn_to_see(now, wanted, unseen)

    def lets_reverse(self, now: Situation) -> bool:
        """False for a while after it refused to, so that the controller finds another way."""
        return now.time > self._reversing_refused_at + REVERSING_PAUSE

    def _can_turn(self, now: Situation) -> bool:
        room = np.abs(now.points - now.state.position).min(initial=np.inf) - self._robot.outer_radius
        return self._robot.drive != "car" and bool(room > TURNING_ROOM)

    def allows(self, now: Situation, command: Command) -> bool:
        """Whether `check` would let the robot go this way, if only at a creep."""
        share = CREEP / max(abs(command.velocity), abs(command.turn_rate) * self._chassis.radius, CREEP)
        slowly = Command(command.velocity * share, command.turn_rate * share)
        is_clear = self._passes(now, command) or self._passes(now, slowly)
        return is_clear and self._first_unseen(now, slowly, ever=self._robot.drive == "car") is None

    def _passes(self, now: Situation, command: Command) -> bool:
        """Whether the robot can obey for its reaction time, and then brake clear of all points."""
        bodies, robot, speed = self._bodies, self._robot, command.velocity.real
        place_body(bodies, now.state)
        bodies.latency[:], bodies.commands[:] = max(now.reaction_time - STEP, 0.0), (speed, command.turn_rate)
        top_speed = robot.max_speed if speed >= 0 else robot.max_reverse_speed
        asked = np.clip([speed / max(top_speed, 1e-9), command.turn_rate / robot.top_turn_rate], -1.0, 1.0)
        request = OutlineRequest(BOT, self._models, self.around, asked.reshape(1, 1, 2).copy())
        shield_outlines(0, 1, bodies, request)
        return bool((request.actions == asked).all())

    def _first_unseen(self, now: Situation, command: Command, ever: bool = False) -> complex | None:
        """A turn on the spot is always allowed, since that is how the robot looks."""
        if not command.velocity:
            return None
        path, headings = stopping_path(now.state, command, now.reaction_time, self._chassis.max_acceleration)
        places = _swept_rim(path, headings, self.rim)
        return self._seen.first_unseen(places, ever=ever, reversing=command.velocity.real < 0)

    def _braking(self, now: Situation, wanted: Command) -> Command:
        turns = (Command(0j, wanted.turn_rate * share) for share in (1.0, 0.3))
        return next((turn for turn in turns if self._passes(now, turn)), STOP)

    def _look(self, now: Situation) -> Verdict | None:
        look = super()._look(now)
        if look and look.command == STOP and abs(now.state.velocity) < CREEP / 2:  # the outline has no room to turn
            self._give_up_looking(now)
            return None
        return look

    def _creep(self, now: Situation, wanted: Command) -> Verdict:
        """A robot that cannot turn to look creeps over ground seen long ago, and ahead as a holonomic one does."""
        share = min(CREEP / abs(wanted.velocity), 1.0)
        command = Command(wanted.velocity * share, wanted.turn_rate * share)
        may_go = command.velocity.real > 0 and self._may_creep(command.velocity)
        if (may_go or self._first_unseen(now, command, ever=True) is None) and self._passes(now, command):
            return Verdict(command, "creeping")
        return Verdict(STOP, "unknown ahead")


def fit_body(bodies: Bodies, fleet: Fleet) -> None:
    robot = fleet.robots[0]
    bodies.radius[0, BOT], bodies.chassis[0, BOT] = robot.outer_radius, fleet.chassis(robot, 0.0)
    bodies.max_speed[0, BOT], bodies.max_turn_rate[0, BOT] = robot.max_speed, robot.top_turn_rate
    bodies.max_acceleration[0, BOT] = robot.max_acceleration


def place_body(bodies: Bodies, state: RobotState) -> None:
    velocity = cmath.rect(state.velocity.real, state.heading)
    bodies.position[0, BOT], bodies.heading[0, BOT] = (state.position.real, state.position.imag), state.heading
    bodies.velocity[0, BOT], bodies.turn_rate[0, BOT] = (velocity.real, velocity.imag), state.turn_rate


def _rim(robot: Robot, margin: float) -> np.ndarray:
    """Points round the true outline, which is `margin` inside this robot's."""
    if robot.footprint is None:
        return (robot.rounding - margin) * np.exp(1j * np.linspace(0, math.tau, RIM_POINTS, endpoint=False))
    rim = shapely.Polygon(robot.footprint).buffer(-margin, join_style="mitre").boundary
    return as_complex(shapely.get_coordinates(rim.segmentize(rim.length / RIM_POINTS)))


@kernel
def _swept_rim(path: np.ndarray, headings: np.ndarray, rim: np.ndarray) -> np.ndarray:
    places = np.empty((len(path) - 1) * len(rim), np.complex128)
    for index in range(1, len(path)):
        facing = cmath.rect(1.0, headings[index])
        for point in range(len(rim)):
            places[(index - 1) * len(rim) + point] = path[index] + rim[point] * facing
    return places
