"""The filter that ends a robot's trip. Training ends before the goal, so no policy has learned to stop on it."""

import cmath
import math

import numpy as np

from navgym.body.wheels import stoppable
from navgym.filters import Filter, Situation
from navgym.planning.goal import is_at_goal
from navgym.planning.progress import NEW_TRIP, ProgressChecker, restart, watch_way
from navgym.robot.outline import gaps_to_points
from navgym.status import ALIGNING, ARRIVED, BLOCKED, MOVING
from navgym_agents.pilot.laser.base import Base
from navgym_agents.pilot.laser.manoeuvres import Alignment, Approach, Finish
from navgym_agents.pilot.laser.motion import STOP, Command
from navgym_agents.pilot.laser.perception import ScanPerception
from navgym_agents.pilot.laser.routing import ScanRouter
from navgym_agents.pilot.laser.sight import FACING, SightFilter

GIVING_UP = ProgressChecker(distance=0.03, patience=10.0)
SETTLING = 3.0  # seconds without progress after which a robot beside a goal that is taken has arrived
DETOUR = 1.0  # metres by which a new way is longer
APPROACH, BESIDE = 0.4, 0.3  # metres from the outline to the goal
MOVER_NEAR = 2.0  # metres from the outline to a mover, within which the controller drives the last stretch too
PAUSE = 2.0  # seconds for which the controller drives after the approach was blocked


class Arrival(Filter):
    name = "arrival"

    def __init__(self, base: Base, perception: ScanPerception, router: ScanRouter, sight: SightFilter) -> None:
        self._base, self._perception, self._router, self._sight = base, perception, router, sight

    def reset(self, mask: np.ndarray) -> None:
        wheels, tolerance = self._base.wheels, self._base.tolerance
        self._approach = Approach(wheels, tolerance) if wheels else None
        self._alignment = Alignment(wheels, tolerance) if wheels else None
        self._is_approaching, self._paused_until = False, -math.inf
        self._reached: complex | None = None
        self._progress = np.array([NEW_TRIP])[0]
        self._trip_goal, self._watched_at = complex(math.inf), -math.inf

    def __call__(self, actions: np.ndarray, situation: Situation) -> np.ndarray:
        command, situation.status[0] = self._decide(self._base.command_of(actions))
        situation.wanted = self._base.actions_for(command)
        return situation.wanted

    def _decide(self, wanted: Command) -> tuple[Command, int]:
        perception, goal, course = self._perception, self._router.goal, self._router.course
        now = Finish(perception.state, goal.end, perception.reaction_time, self._sight.has_turning_room)
        is_there = course.is_last_leg and self._has_reached(goal.end)
        if is_there or self._is_aligning(goal.end):
            return self._align(now, goal.heading)

        room = course.open_way - self._base.outline.radius - BESIDE
        if room < self._base.tolerance / 2:
            return STOP, BLOCKED
        wanted = self._stoppable(wanted, room) if room < math.inf else wanted

        has_given_up = self._watch_progress(goal.end, course.remaining)
        is_shunting = self._approach is not None and self._approach.is_shunting
        has_settled = has_given_up if is_shunting else self._progress["stalled"] > SETTLING
        if has_settled and self._is_beside_taken_goal():
            is_rolling = abs(perception.state.position - perception.actual.position) > self._base.tolerance / 2
            return (STOP, MOVING) if is_rolling else self._align(now, goal.heading)
        return self._approaching(now) or self._stoppable(wanted, course.remaining), BLOCKED if has_given_up else MOVING

    def _has_reached(self, goal: complex) -> bool:
        """Both where the robot is and where it will be count."""
        perception, tolerance = self._perception, self._base.tolerance
        was_there = self._reached is not None and abs(goal - self._reached) < tolerance / 2
        distance = max(abs(goal - perception.actual.position), abs(goal - perception.state.position))
        is_there = is_at_goal(tolerance, distance, was_there)
        if is_there and not was_there:
            self._reached = goal
        elif not is_there and not self._is_aligning(goal):
            self._reached = None
        return is_there

    def _is_aligning(self, goal: complex) -> bool:
        return self._alignment is not None and self._alignment.is_under_way(goal, self._perception.state.position)

    def _align(self, now: Finish, heading: float | None) -> tuple[Command, int]:
        command = None if self._alignment is None else self._alignment.command(now, heading)
        if self._alignment is None or command is None:
            to_come = math.remainder(now.state.heading - self._perception.actual.heading, math.tau)
            return STOP, ALIGNING if heading is not None and abs(to_come) > FACING else ARRIVED
        if not self._sight.allows(command):
            self._alignment.turn_back(command)
        return command, ALIGNING

    def _watch_progress(self, goal: complex, remaining: float) -> bool:
        time = self._perception.clock.time
        elapsed = time - self._watched_at
        self._watched_at = time
        is_new_trip = abs(goal - self._trip_goal) > GIVING_UP.distance or remaining > self._progress["least"] + DETOUR
        if is_new_trip or elapsed > SETTLING:
            self._trip_goal = goal
            restart(self._progress, remaining)
            return False
        return watch_way(GIVING_UP, self._progress, remaining, elapsed)

    def _is_beside_taken_goal(self) -> bool:
        """Whether the outline has no room on the goal. A person who stands there will leave, so that does not count."""
        base, perception, goal = self._base, self._perception, self._router.goal.end
        if self._router.course.remaining > base.outline.radius + base.margin + BESIDE + base.tolerance:
            return False
        if (np.abs(perception.bodies["centre"] - goal) < perception.bodies["radius"] + base.outline.radius).any():
            return False
        points = (perception.known_points - goal) * cmath.rect(1.0, -perception.state.heading)
        return bool(gaps_to_points(base.outline, points).min(initial=np.inf) < base.margin + GIVING_UP.distance)

    def _approaching(self, now: Finish) -> Command | None:
        """The command for the last stretch; None while the controller should drive."""
        time, approach = self._perception.clock.time, self._approach
        reach = self._base.outline.radius + APPROACH
        if self._is_approaching or (approach is not None and approach.comes_round):
            reach += 2 * self._base.mobility.turn_radius  # room for a car to shunt, or to come round
        is_last_stretch = self._router.course.is_direct and abs(now.offset) < reach
        self._is_approaching = is_last_stretch and time >= self._paused_until and not self._must_avoid_mover(now)
        if not self._is_approaching:
            if approach is not None:
                approach.reset()
            return None
        for _ in range(2):
            command = self._straight_to(now) if approach is None else approach.command(now)
            if self._sight.allows(command):
                return command
            if self._is_beside_taken_goal() and not (approach and approach.is_shunting):
                return STOP
            if approach is not None:
                approach.try_otherwise(command, now)
        self._is_approaching = False
        self._paused_until = time + PAUSE
        return None

    def _must_avoid_mover(self, now: Finish) -> bool:
        """Only a holonomic robot's controller must. A wheeled robot has the lookahead after this filter."""
        if self._base.wheels is not None:
            return False
        movers = self._perception.bodies[self._perception.bodies["velocity"] != 0]
        gaps = np.abs(movers["centre"] - now.state.position) - movers["radius"] - self._base.outline.radius
        return bool((gaps < MOVER_NEAR).any())

    def _straight_to(self, now: Finish) -> Command:
        distance = max(abs(now.offset), 1e-9)
        at_top_speed = Command(now.offset / distance * self._base.mobility.max_speed, 0.0)
        return self._stoppable(at_top_speed, max(distance - self._base.tolerance / 2, 0.0))

    def _stoppable(self, command: Command, distance: float) -> Command:
        """The command along the same arc, and slow enough to stop within the distance."""
        top_speed = stoppable(distance, self._base.max_acceleration, self._perception.reaction_time)
        share = min(top_speed / max(abs(command.velocity), 1e-9), 1.0)
        return Command(command.velocity * share, command.turn_rate * share)
