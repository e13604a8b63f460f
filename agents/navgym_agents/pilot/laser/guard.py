"""The last check of a command: the robot must be able to stop within space that it has seen to be free.

It reads only points and poses, so it holds for any controller.
"""

import cmath
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import dot, length, shortened
from navgym_agents.pilot.laser.motion import STOP, Command, RobotState
from navgym_agents.pilot.laser.recent import START_ROOM, SeenSpace

PATH_STEPS, BRAKING_STEPS = 8, 4
FRONT = np.exp(1j * np.radians([90, -90, 75, -75, 60, -60, 45, -45, 30, -30, 15, -15, 0]))  # of the outline
SPEED_SHARES = (1.0, 0.7, 0.45, 0.25, 0.1)
SWERVES = (0.25, -0.25, 0.5, -0.5)  # shares of the top turn rate that a wheeled robot may add to get past
SIDESTEPS = np.radians([0, 15, -15, 30, -30, 45, -45])  # and angles by which a holonomic one may
CREEP = 0.1  # metres a second
CREEP_SIGHT = 4.0  # radii ahead at which a creeping robot must see its whole width
WIDEST_DETOUR = math.radians(60)  # from the way to a goal that is out of view
LOOK_STRETCH, LOOK_WIDTH = 3.0, 1.3  # radii ahead and aside that one look clears
LOOK_RATE = 1.2  # radians a second; faster, a narrow view would leave gaps close to the robot
LOOK_PAUSE = 3.0  # seconds after a look that showed nothing
FACING = 0.05  # radians


class Chassis(NamedTuple):
    radius: float
    clearance: float  # kept from every point, besides the radius
    max_acceleration: float
    max_turn_rate: float
    sensor: complex  # in the robot's frame


class Situation(NamedTuple):
    time: float
    state: RobotState  # when the command takes effect
    heading: float  # now
    goal: complex
    waypoint: complex
    remaining: float  # metres to the goal, by way of the waypoint
    points: np.ndarray
    period: float  # seconds between calls
    reaction_time: float  # for which the command may be obeyed before another stops it
    route: Callable[[], np.ndarray]  # gives the (k, 2) points from the waypoint on

    @property
    def is_direct(self) -> bool:
        """Whether the goal comes next."""
        return self.waypoint == self.goal and self.remaining < abs(self.goal - self.state.position) + 1e-6


class Verdict(NamedTuple):
    command: Command
    status: str | None  # why the robot is held back, if it is


class Guard:
    def __init__(self, chassis: Chassis, seen: SeenSpace) -> None:
        self._chassis, self._seen = chassis, seen

    def _path(self, now: Situation, command: Command) -> np.ndarray:
        return stopping_path(now.state, command, now.reaction_time, self._chassis.max_acceleration)[0]

    def _is_clear(self, now: Situation, path: np.ndarray) -> bool:
        return _is_clear(path, now.points, self._chassis.radius + self._chassis.clearance)

    def _unseen(self, path: np.ndarray) -> complex | None:
        return self._seen.first_unseen(_swept_places(path, self._chassis.radius))

    def _may_creep(self, velocity: complex) -> bool:
        """Its flanks need not have been seen, if its whole width is in view a little further on."""
        across = velocity / abs(velocity) * self._chassis.radius * (CREEP_SIGHT + 1j * np.linspace(-1, 1, 5))
        return all(map(self._seen.in_view, np.angle(across - self._chassis.sensor)))


class WheeledGuard(Guard):
    """Slows the robot, and turns it on the spot to look at places that it has not seen."""

    _looking_at: complex | None = None
    _next_look = -math.inf

    def check(self, now: Situation, wanted: Command) -> Verdict:
        if not self._seen.in_view(0.0):
            self._looking_at = None
            return Verdict(self._braking(now, wanted), "unknown ahead")
        if look := self._look(now):
            return look
        unseen = None
        for command in self._alternatives(wanted):
            if unseen is not None and (command.turn_rate != wanted.turn_rate or abs(command.velocity) < CREEP):
                break
            if self._is_clear(now, path := self._path(now, command)) and (unseen := self._unseen(path)) is None:
                return Verdict(command, None)
        if unseen is None:
            return Verdict(self._braking(now, wanted), "blocked")
        return self._turn_to_see(now, wanted, unseen)

    def _turn_to_see(self, now: Situation, wanted: Command, unseen: complex) -> Verdict:
        if abs(wanted.turn_rate) * self._chassis.radius > abs(wanted.velocity):  # it is turning away already
            return Verdict(self._braking(now, wanted), "looking")
        if now.time >= self._next_look:
            self._looking_at = self._furthest_round(now.state, unseen)
        return self._look(now) or Verdict(self._braking(now, wanted), "unknown ahead")

    def _furthest_round(self, state: RobotState, unseen: complex) -> complex:
        """The last unseen place on the same flank, so that one look clears a stretch of the way ahead."""
        radius, ahead = self._chassis.radius, cmath.rect(1.0, state.heading)
        bearing = cmath.phase((unseen - state.position) / ahead)
        flank = radius * (np.linspace(0, LOOK_STRETCH, 20) + math.copysign(LOOK_WIDTH, bearing) * 1j)
        further = self._seen.first_unseen(state.position + ahead * flank[np.abs(np.angle(flank)) > abs(bearing)])
        return unseen if further is None else further

    def _alternatives(self, wanted: Command) -> list[Command]:
        fastest = self._chassis.max_turn_rate
        swerves = [min(max(wanted.turn_rate + share * fastest, -fastest), fastest) for share in SWERVES]
        slower = [Command(wanted.velocity * share, wanted.turn_rate) for share in SPEED_SHARES]
        return slower + [Command(wanted.velocity * SPEED_SHARES[-2], turn_rate) for turn_rate in swerves]

    def _braking(self, now: Situation, wanted: Command) -> Command:
        """A robot that is still rolling may not be free to turn as it likes."""
        commands = [Command(0j, turn_rate) for turn_rate in (wanted.turn_rate, 0.0, now.state.turn_rate)]
        return next((command for command in commands if self._is_clear(now, self._path(now, command))), commands[0])

    def _look(self, now: Situation) -> Verdict | None:
        if (place := self._looking_at) is None or self._seen.first_unseen(np.array([place])) is None:
            self._looking_at = None
            return None
        offset, fastest = place - now.state.position, min(self._chassis.max_turn_rate, LOOK_RATE)
        heading = cmath.phase(offset) - math.asin(min(max(self._chassis.sensor.imag / abs(offset), -1.0), 1.0))
        if abs(math.remainder(heading - now.heading, math.tau)) < FACING:
            self._looking_at = None
            if abs(offset) < abs(self._chassis.sensor) + START_ROOM:  # a sensor at the rim can never see it
                self._seen.start_at(now.state.position)
            else:
                self._give_up_looking(now)
            return None
        turn_rate = math.remainder(heading - now.state.heading, math.tau) / now.reaction_time
        return Verdict(self._braking(now, Command(0j, min(max(turn_rate, -fastest), fastest))), "looking")

    def stop_looking(self) -> None:
        self._looking_at = None

    def _give_up_looking(self, now: Situation) -> None:
        self._looking_at, self._next_look = None, now.time + LOOK_PAUSE


class HolonomicGuard(Guard):
    """The robot cannot be turned to look, so it creeps where it sees only part of its way, and else stops."""

    def check(self, now: Situation, wanted: Command) -> Verdict:
        to_goal = (now.waypoint - now.state.position) * cmath.rect(1.0, -now.state.heading)
        goal_in_view = self._seen.in_view(cmath.phase(to_goal))
        if not (goal_in_view or (wanted.velocity and self._seen.in_view(cmath.phase(wanted.velocity)))):
            return Verdict(STOP, "goal out of view")
        if not wanted.velocity:
            return Verdict(STOP, None)
        status = "blocked"
        for velocity in self._alternatives(wanted.velocity):
            if not goal_in_view and abs(cmath.phase(velocity * to_goal.conjugate())) > WIDEST_DETOUR:
                continue
            if not self._is_clear(now, path := self._path(now, Command(velocity, 0.0))):
                continue
            status = "unknown ahead"
            if not self._seen.in_view(cmath.phase(velocity)):
                continue
            if self._unseen(path) is None:
                return Verdict(Command(velocity, 0.0), None)
            if abs(velocity) <= CREEP * 1.001 and self._may_creep(velocity):
                return Verdict(Command(velocity, 0.0), "creeping")
        return Verdict(STOP, status if goal_in_view else "goal out of view")

    def _alternatives(self, wanted: complex) -> list[complex]:
        """Those that make the most way in the wanted direction come first."""
        shares = {*SPEED_SHARES, min(CREEP / abs(wanted), 1.0)}
        changes = [cmath.rect(share, angle) for angle in SIDESTEPS for share in shares]
        return [wanted * change for change in sorted(changes, key=lambda change: -change.real)]


@kernel
def stopping_path(
    state: RobotState, command: Command, duration: float, acceleration: float
) -> tuple[np.ndarray, np.ndarray]:
    """The centre's places and the headings while the command is obeyed for `duration`, and then while braking."""
    path = np.full(1 + PATH_STEPS + BRAKING_STEPS, state.position)
    headings = np.full(len(path), state.heading)
    heading, velocity, step = state.heading, state.velocity, duration / PATH_STEPS
    for index in range(1, PATH_STEPS + 1):
        velocity += shortened(command.velocity - velocity, acceleration * step)
        path[index] = path[index - 1] + velocity * cmath.rect(step, heading + command.turn_rate * step / 2)
        heading += command.turn_rate * step
        headings[index:] = heading
    braking = velocity * cmath.rect(length(velocity) / (2 * acceleration), heading)
    for index in range(1, BRAKING_STEPS + 1):
        path[PATH_STEPS + index] = path[PATH_STEPS] + braking * (index / BRAKING_STEPS)
    return path, headings


@lean_kernel
def _is_clear(path: np.ndarray, points: np.ndarray, room: float) -> bool:
    """Whether the path keeps `room` from every point, or at least gets no nearer to it."""
    reach = room
    for index in range(1, len(path)):
        reach += length(path[index] - path[index - 1])
    for point in points:
        distance = length(point - path[0])
        for index in range(1, len(path) if distance < reach else 0):
            span, offset = path[index] - path[index - 1], point - path[index - 1]
            share = min(max(dot(offset, span) / max(dot(span, span), 1e-18), 0.0), 1.0)
            if length(offset - span * share) < min(room, distance) - 1e-9:
                return False
    return True


@kernel
def _swept_places(path: np.ndarray, radius: float) -> np.ndarray:
    """Points on the leading half of the outline at each place of the path, in order."""
    places, count = np.empty(len(path) * len(FRONT), np.complex128), 0
    for index in range(1, len(path)):
        span = path[index] - path[index - 1]
        for side in range(len(FRONT) if length(span) > 1e-6 else 0):
            places[count] = path[index] + FRONT[side] * span * (radius / length(span))
            count += 1
    return places[:count]
