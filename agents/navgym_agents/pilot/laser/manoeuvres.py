"""A wheeled robot's last moves, which no policy has learned: onto the goal, and round to its heading."""

import cmath
import math
from typing import NamedTuple

from navgym.body.wheels import Wheels, stoppable
from navgym_agents.pilot.laser.motion import Command, RobotState
from navgym_agents.pilot.laser.sight import FACING

TURN_FIRST = 0.5  # radians to the goal, beyond which a differential drive turns on the spot
OVERSHOOT = 2.0  # tolerances by which it may have passed the goal and still back up
TIGHTEST = 0.85  # of its greatest curvature, which is all that a car plans on using
LOOKING_TURN = 2.7  # radians after which what was behind a car has come into view
SHUNTING_SPEED = 0.3  # metres a second


class Finish(NamedTuple):
    """A robot near its goal."""

    state: RobotState  # when the command takes effect
    goal: complex
    reaction_time: float
    has_room: bool  # to turn round

    @property
    def offset(self) -> complex:
        """To the goal, in the robot's frame."""
        return (self.goal - self.state.position) * cmath.rect(1.0, -self.state.heading)


def speed_for(wheels: Wheels, distance: float, late: float) -> float:
    """The speed at which to cover a signed distance and then stand."""
    top = wheels.max_speed if distance > 0 else wheels.max_reverse_speed
    return math.copysign(min(stoppable(abs(distance), wheels.max_acceleration, late), top), distance)


def turn_rate_for(wheels: Wheels, angle: float, late: float) -> float:
    rate = min(stoppable(abs(angle), wheels.max_turn_acceleration, late), wheels.max_turn_rate)
    return math.copysign(rate, angle)


def along_arc(wheels: Wheels, speed: float, curvature: float) -> Command:
    most = 1 / wheels.min_turn_radius if wheels.min_turn_radius else math.inf
    turn_rate = speed * min(max(curvature, -most), most)
    share = wheels.max_turn_rate / max(abs(turn_rate), wheels.max_turn_rate)
    return Command(complex(speed * share), turn_rate * share)


class Approach:
    """Drives a wheeled robot along the arc through its goal. A car first backs away if it cannot steer that arc."""

    def __init__(self, wheels: Wheels, tolerance: float) -> None:
        self._wheels, self._tolerance = wheels, tolerance
        self.reset()

    def reset(self) -> None:
        self._backing = 0.0  # the sign of the speed at which a car is getting clear of its goal
        self._looking_from: float | None = None  # the heading at which it began to circle

    @property
    def is_shunting(self) -> bool:
        return self._backing != 0

    @property
    def comes_round(self) -> bool:
        """Whether this is a car without reverse."""
        return bool(self._wheels.min_turn_radius) and not self._wheels.max_reverse_speed

    def command(self, now: Finish) -> Command:
        wheels, offset = self._wheels, now.offset
        distance = max(abs(offset), 1e-9)
        curvature, way = 2 * offset.imag / distance**2, math.copysign(1.0, offset.real)
        speed = speed_for(wheels, way * max(distance - self._tolerance / 2, 0.0), now.reaction_time)
        if self.comes_round:
            return self._come_round(offset, speed, curvature)
        if wheels.min_turn_radius:
            return self._circle(offset, now.state.heading) or self._steer(offset, speed, curvature)
        may_back = wheels.max_reverse_speed and (not now.has_room or distance < OVERSHOOT * self._tolerance)
        if abs(cmath.phase(offset * (way if may_back else 1.0))) > TURN_FIRST:
            return Command(0j, turn_rate_for(wheels, cmath.phase(offset), now.reaction_time))
        return along_arc(wheels, speed, curvature)

    def try_otherwise(self, refused: Command, now: Finish) -> None:
        """A car backs away in the other direction, or circles to see the ground behind it."""
        if self.comes_round or not self._wheels.min_turn_radius:
            return
        if self._backing:
            self._backing = -self._backing
        elif refused.velocity.real < 0:
            self._looking_from = now.state.heading

    def _circle(self, offset: complex, heading: float) -> Command | None:
        if self._looking_from is None or math.cos(heading - self._looking_from) < math.cos(LOOKING_TURN):
            self._looking_from = None
            return None
        speed = min(2 * SHUNTING_SPEED, self._wheels.max_speed)
        return along_arc(self._wheels, speed, math.copysign(math.inf, offset.imag))

    def _depth_in_circle(self, offset: complex) -> float:
        """How far inside its turning circle the goal lies."""
        radius = self._wheels.min_turn_radius
        return radius - abs(offset - math.copysign(radius, offset.imag) * 1j)

    def _come_round(self, offset: complex, speed: float, curvature: float) -> Command:
        """It drives on until the goal has left its turning circle, and then turns until it faces the goal."""
        depth = self._depth_in_circle(offset)
        self._backing = float(depth > (-self._tolerance if self._backing else self._tolerance / 2))
        if self._backing:
            return along_arc(self._wheels, self._wheels.max_speed, 0.0)
        if abs(cmath.phase(offset)) > TURN_FIRST:
            speed = speed if offset.real > 0 else self._wheels.max_speed
            return along_arc(self._wheels, speed, math.copysign(math.inf, offset.imag))
        return along_arc(self._wheels, speed, curvature)

    def _steer(self, offset: complex, speed: float, curvature: float) -> Command:
        wheels, radius, inside = self._wheels, self._wheels.min_turn_radius, self._depth_in_circle(offset)
        if abs(curvature) * radius < TIGHTEST:
            self._backing = 0.0
        elif inside > self._tolerance / 2 and not self._backing:
            self._backing = -math.copysign(1.0, offset.real)
        if self._backing:
            away = self._backing * min(SHUNTING_SPEED, wheels.max_speed, wheels.max_reverse_speed)
            # It steers to the goal's side while it nears the goal, so that strokes to and fro add up.
            return along_arc(wheels, away, math.copysign(math.inf, offset.imag * offset.real * away))
        return along_arc(wheels, speed, curvature)


class Alignment:
    """Turns a wheeled robot to a heading where it stands. A car shunts to and fro, in strokes about that place."""

    def __init__(self, wheels: Wheels, tolerance: float) -> None:
        self._wheels, self._tolerance = wheels, tolerance
        self._stroke = math.sqrt(wheels.min_turn_radius * tolerance / 2)  # it then ends a quarter tolerance aside
        self._pivot: complex | None = None
        self._goal, self._way, self._long_way = 0j, 1.0, 0.0

    def is_under_way(self, goal: complex, position: complex) -> bool:
        if self._pivot is not None:
            strayed = abs(position - self._pivot) > 2 * (self._stroke + self._tolerance)
            self._pivot = None if strayed or abs(goal - self._goal) > self._tolerance else self._pivot
        return self._pivot is not None

    def command(self, now: Finish, heading: float | None) -> Command | None:
        """None once the robot is aligned. It takes more than noisy odometry to start again."""
        wheels, late = self._wheels, now.reaction_time
        error = 0.0 if heading is None else math.remainder(heading - now.state.heading, math.tau)
        if self._pivot is None:
            if abs(error) < 2 * FACING:
                return None
            self._pivot, self._goal, self._long_way = now.state.position, now.goal, 0.0
        ahead = ((self._pivot - now.state.position) * cmath.rect(1.0, -now.state.heading)).real
        if abs(error) < FACING / 2:
            if abs(ahead) > self._tolerance / 4 and wheels.min_turn_radius:
                return Command(complex(speed_for(wheels, ahead, late)), 0.0)
            self._pivot = None
            return None
        if not wheels.min_turn_radius:
            goes_round = self._long_way * error < 0 and abs(error) > TURN_FIRST
            return Command(0j, turn_rate_for(wheels, error + math.tau * self._long_way * goes_round, late))
        if -ahead * self._way > self._stroke:
            self._way = -self._way
        speed = min(SHUNTING_SPEED, abs(speed_for(wheels, self._way * self._stroke, late)))
        turn_rate = turn_rate_for(wheels, error, late)
        speed = min(speed, abs(turn_rate) * wheels.min_turn_radius)
        return along_arc(wheels, self._way * speed, math.copysign(math.inf, error * self._way))

    def turn_back(self, blocked: Command) -> None:
        """Try the other way, as this command would touch something."""
        self._way, self._long_way = -math.copysign(1.0, blocked.velocity.real), -math.copysign(1.0, blocked.turn_rate)
