"""The filter that keeps a robot to ground that it has seen. It follows the shield, so all that it adds must pass it."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.filters import Filter, Shield, Situation
from navgym.filters.outline_shield import LADDER
from navgym.perception.perception import START_PATIENCE
from navgym.status import (
    ALIGNING,
    ARRIVED,
    BLOCKED,
    CREEPING,
    EVADING,
    GOAL_OUT_OF_VIEW,
    LOOKING,
    MOVING,
    UNKNOWN_AHEAD,
)
from navgym_agents.pilot.laser.base import Base
from navgym_agents.pilot.laser.motion import STOP, Command
from navgym_agents.pilot.laser.perception import ScanPerception
from navgym_agents.pilot.laser.seen_space import FOR_EVER, START_ROOM
from navgym_agents.pilot.laser.wheeled_base import WheeledBase

CREEP = 0.1  # metres a second
CREEP_SIGHT = 4.0  # radii ahead at which a creeping robot must see its whole width
SIDESTEPS = np.radians([0, 15, -15, 30, -30, 45, -45])  # by which a holonomic robot may turn its step into view
WIDEST_DETOUR = math.radians(60)  # from the way to a goal that is out of view
LOOK_STRETCH, LOOK_WIDTH = 3.0, 1.3  # radii ahead and aside that one look clears
LOOK_RATE = 1.2  # radians a second; faster, a narrow view would leave gaps close to the robot
LOOK_PAUSE = 3.0  # seconds after a look that showed nothing
REVERSING_PAUSE = 3.0  # seconds after it refused to reverse
FRESH = 2.0  # seconds within which it must have seen ground to back over it, if it could turn instead
TURNING_ROOM = 0.05  # metres round its disc
FACING = 0.05  # radians


class Verdict(NamedTuple):
    command: Command
    status: int | None  # why the robot is held back, if it is


class SightFilter(Filter):
    name = "sight"

    def __init__(self, base: Base, perception: ScanPerception) -> None:
        self._base, self._perception, self._shield = base, perception, Shield()
        self._radius, self._sensor = base.outline.radius, perception.settings.mount.place

    def __call__(self, actions: np.ndarray, situation: Situation) -> np.ndarray:
        command = self._base.command_of(actions)
        if command == STOP and situation.status[0] in (ARRIVED, ALIGNING):
            return actions
        self._shield = Shield(situation.margin)
        verdict = self._check(command, situation)
        if verdict.status is not None:
            situation.status[0] = verdict.status
        return actions if verdict.command == command else self._base.actions_for(verdict.command)

    @property
    def has_turning_room(self) -> bool:
        nearest = np.abs(self._perception.points - self._perception.state.position).min(initial=np.inf)
        return bool(nearest > self._radius + TURNING_ROOM)

    def allows(self, command: Command) -> bool:
        """Whether the shield and this filter would let the robot go this way, if only at a creep."""
        share = CREEP / max(abs(command.velocity), abs(command.turn_rate) * self._radius, CREEP)
        slowly = Command(command.velocity * share, command.turn_rate * share)
        return (self._passes(command) or self._passes(slowly)) and self._is_in_sight(slowly)

    def _check(self, command: Command, situation: Situation) -> Verdict:
        raise NotImplementedError

    def _is_in_sight(self, command: Command) -> bool:
        raise NotImplementedError

    def _passes(self, command: Command) -> bool:
        """Whether the shield leaves the command as it is."""
        actions = self._base.actions_for(command)
        return bool(np.abs(self._shield.trimmed(self._base.team, actions) - actions).max() < 1e-6)

    def _may_creep(self, velocity: complex) -> bool:
        """Its flanks need not have been seen, if its whole width is in view a little further on."""
        across = velocity / abs(velocity) * self._radius * (CREEP_SIGHT + 1j * np.linspace(-1, 1, 5))
        return all(map(self._perception.seen.in_view, np.angle(across - self._sensor)))


class WheeledSight(SightFilter):
    """Slows the robot, and turns it on the spot to look at places that it has not seen. A car creeps instead."""

    _base: WheeledBase

    def __init__(self, base: WheeledBase, perception: ScanPerception) -> None:
        super().__init__(base, perception)
        self._is_car = base.mobility.turn_radius > 0

    def reset(self, mask: np.ndarray) -> None:
        self._looking_at: complex | None = None
        self._next_look = -math.inf
        self._start: complex | None = None
        self._held_for = 0.0

    def __call__(self, actions: np.ndarray, situation: Situation) -> np.ndarray:
        if situation.status[0] != ARRIVED:
            self._watch_start()
        return super().__call__(actions, situation)

    def _check(self, command: Command, situation: Situation) -> Verdict:
        is_ahead_in_view = self._perception.seen.in_view(0.0)
        if situation.status[0] == EVADING or not is_ahead_in_view:
            self._looking_at = None
        if not is_ahead_in_view:
            return Verdict(STOP, UNKNOWN_AHEAD)
        if look := self._look():
            return look
        within = self._memory_for(command, situation.status[0])
        unseen = self._first_unseen(command, within)
        if unseen is None:
            return Verdict(command, None)
        for speed, turn in LADDER[1:]:
            slower = Command(command.velocity * speed, command.turn_rate * turn)
            if abs(slower.velocity) >= CREEP and self._first_unseen(slower, within) is None and self._passes(slower):
                return Verdict(slower, None)
        if command.velocity.real < 0:
            return self._back_over_unseen(command)
        return self._creep(command) if self._is_car else self._turn_to_see(command, unseen)

    def _memory_for(self, command: Command, status: int) -> float | None:
        """People may have come where it cannot see, so a robot that could turn instead backs only over fresh ground."""
        backs = command.velocity.real < 0 and status == MOVING
        return FRESH if backs and not self._is_car and self.has_turning_room else None

    def _watch_start(self) -> None:
        """A robot sees the ground that its tail will swing over by driving on a little. If it cannot, it may turn."""
        position = self._perception.actual.position
        self._start = position if self._start is None else self._start
        if abs(position - self._start) < self._radius:
            self._held_for += self._perception.period
            if self._held_for > START_PATIENCE + self._radius / self._base.mobility.max_speed:
                self._perception.withdraw_supposed()

    def _is_in_sight(self, command: Command) -> bool:
        return self._first_unseen(command, FOR_EVER if self._is_car else None) is None

    def _first_unseen(self, command: Command, within: float | None) -> complex | None:
        """A turn on the spot is always allowed, since that is how the robot looks."""
        if not command.velocity:
            return None
        places = self._base.swept(command)
        return self._perception.seen.first_unseen(places, within=within, reversing=command.velocity.real < 0)

    def _back_over_unseen(self, command: Command) -> Verdict:
        perception = self._perception
        can_turn = not self._is_car and self.has_turning_room
        verdict = Verdict(STOP, UNKNOWN_AHEAD) if can_turn else self._creep(command)
        if verdict.command == STOP:
            self._base.forbid_reversing(perception.clock.time + REVERSING_PAUSE)
        return verdict

    def _creep(self, command: Command) -> Verdict:
        """A robot that cannot turn to look creeps over ground seen long ago, and ahead as a holonomic one does."""
        share = min(CREEP / abs(command.velocity), 1.0)
        slowly = Command(command.velocity * share, command.turn_rate * share)
        may_go = slowly.velocity.real > 0 and self._may_creep(slowly.velocity)
        if (may_go or self._first_unseen(slowly, FOR_EVER) is None) and self._passes(slowly):
            return Verdict(slowly, CREEPING)
        return Verdict(STOP, UNKNOWN_AHEAD)

    def _turn_to_see(self, command: Command, unseen: complex) -> Verdict:
        if abs(command.turn_rate) * self._radius > abs(command.velocity):  # it is turning away already
            return Verdict(self._on_the_spot(command.turn_rate), LOOKING)
        if self._perception.clock.time >= self._next_look:
            self._looking_at = self._furthest_round(unseen)
        return self._look() or Verdict(self._on_the_spot(command.turn_rate), UNKNOWN_AHEAD)

    def _furthest_round(self, unseen: complex) -> complex:
        """The last unseen place on the same flank, so that one look clears a stretch of the way ahead."""
        state = self._perception.state
        ahead = cmath.rect(1.0, state.heading)
        bearing = cmath.phase((unseen - state.position) / ahead)
        flank = self._radius * (np.linspace(0, LOOK_STRETCH, 20) + math.copysign(LOOK_WIDTH, bearing) * 1j)
        further = self._perception.seen.first_unseen(
            state.position + ahead * flank[np.abs(np.angle(flank)) > abs(bearing)]
        )
        return unseen if further is None else further

    def _on_the_spot(self, turn_rate: float) -> Command:
        return self._base.command_of(
            self._shield.trimmed(self._base.team, self._base.actions_for(Command(0j, turn_rate)))
        )

    def _look(self) -> Verdict | None:
        perception, place = self._perception, self._looking_at
        if place is None or perception.seen.first_unseen(np.array([place])) is None:
            self._looking_at = None
            return None
        state = perception.state
        offset = place - state.position
        heading = cmath.phase(offset) - math.asin(min(max(self._sensor.imag / abs(offset), -1.0), 1.0))
        if abs(math.remainder(heading - perception.actual.heading, math.tau)) < FACING:
            if abs(offset) < abs(self._sensor) + START_ROOM:  # a sensor at the rim can never see it
                perception.seen.start_at(state.position)
                self._looking_at = None
            else:
                self._give_up_looking()
            return None
        turn_rate = math.remainder(heading - state.heading, math.tau) / perception.reaction_time
        turn = self._on_the_spot(min(max(turn_rate, -LOOK_RATE), LOOK_RATE))
        if turn == STOP and abs(state.velocity) < CREEP / 2:  # the outline has no room to turn
            self._give_up_looking()
            return None
        return Verdict(turn, LOOKING)

    def _give_up_looking(self) -> None:
        self._looking_at = None
        self._next_look = self._perception.clock.time + LOOK_PAUSE


class HolonomicSight(SightFilter):
    """The robot cannot be turned to look, so it creeps where it sees only part of its way, and else stops."""

    def _check(self, command: Command, situation: Situation) -> Verdict:
        seen, wanted = self._perception.seen, command.velocity
        to_goal = cmath.rect(1.0, situation.team.heading[0] - self._perception.state.heading)
        is_goal_in_view = seen.in_view(cmath.phase(to_goal))
        if not (is_goal_in_view or (wanted and seen.in_view(cmath.phase(wanted)))):
            return Verdict(STOP, GOAL_OUT_OF_VIEW)
        if not wanted:
            return Verdict(STOP, None)
        status = UNKNOWN_AHEAD
        for velocity in _alternatives(wanted):
            is_detour = not is_goal_in_view and abs(cmath.phase(velocity * to_goal.conjugate())) > WIDEST_DETOUR
            if is_detour or not seen.in_view(cmath.phase(velocity)):
                continue
            tried = Command(velocity, 0.0)
            is_seen = seen.first_unseen(self._base.swept(tried)) is None
            if not (is_seen or (abs(velocity) <= CREEP * 1.001 and self._may_creep(velocity))):
                continue
            if velocity == wanted or self._passes(tried):
                return Verdict(tried, None if is_seen else CREEPING)
            status = BLOCKED
        return Verdict(STOP, status if is_goal_in_view else GOAL_OUT_OF_VIEW)

    def _is_in_sight(self, command: Command) -> bool:
        return self._perception.seen.in_view(cmath.phase(command.velocity))


def _alternatives(wanted: complex) -> list[complex]:
    """Those that make the most way in the wanted direction come first."""
    shares = {*(speed for speed, _ in LADDER if speed), min(CREEP / abs(wanted), 1.0)}
    changes = [cmath.rect(share, angle) for angle in SIDESTEPS for share in shares]
    return [wanted * change for change in sorted(changes, key=lambda change: -change.real)]
