"""How late a robot obeys, measured from its odometry, and where it will be when the next command takes effect."""

import cmath
import math
from typing import NamedTuple

import numpy as np

DELAYS = np.linspace(0.0, 0.8, 33)  # seconds; those that are tried
EVIDENCE = 1.0  # seconds of full-scale disagreement between the delays that make older evidence fade
EXPLAINED = 0.3  # the least share of the motion that the commands must account for
OBEYED = 0.93  # and the share above which they foretell it better than the odometry does
PREDICTION_STEPS = 8
SWEEP = 0.1  # seconds


class Command(NamedTuple):
    velocity: complex  # (ahead, left) in the robot's frame
    turn_rate: float

    @property
    def twist(self) -> complex:
        """A wheeled robot's speed + 1j * turn rate."""
        return complex(self.velocity.real, self.turn_rate)


STOP = Command(0j, 0.0)


class RobotState(NamedTuple):
    position: complex
    heading: float
    velocity: complex  # in the robot's frame
    turn_rate: float


class MotionModel:
    """Compares the odometry with the commands of `DELAYS` ago, and keeps the delay that has fitted best."""

    def __init__(self, max_speed: float, max_turn_rate: float, max_acceleration: float) -> None:
        """`max_turn_rate` is 0 for a robot that the commands do not turn."""
        self._max_speed, self._max_turn_rate, self._max_acceleration = max_speed, max_turn_rate, max_acceleration
        self._weights = np.array([max_speed**-2, max_speed**-2, max_turn_rate**-2 if max_turn_rate else 0.0])
        self._errors, self._motion = np.zeros(len(DELAYS)), 0.0
        self._times, self._totals = np.zeros(1), np.zeros((1, 3))  # the commands, integrated over time
        self._command = self._expected = STOP
        self.state: RobotState | None = None

    @property
    def delay(self) -> float | None:
        """None until the robot has been seen to follow its commands."""
        best = int(np.argmin(self._errors))
        return float(DELAYS[best]) if self._errors[best] < (1 - EXPLAINED) * self._motion else None

    def send(self, command: Command) -> None:
        self._command = command

    def observe(self, position: complex, heading: float, step: float) -> None:
        """The pose, `step` seconds after the last one."""
        self._record(step)
        last, self.state = self.state, RobotState(position, heading, 0j, 0.0)
        if last is None:
            return
        turned = math.remainder(heading - last.heading, math.tau)
        velocity = (position - last.position) * cmath.rect(1 / step, -last.heading - turned / 2)
        velocity = _shortened(velocity, 1.5 * self._max_speed)
        turn_rate = min(max(turned / step, -self._max_turn_rate), self._max_turn_rate)
        self.state = RobotState(position, heading, velocity, turn_rate)

        measured = np.array([velocity.real, velocity.imag, turn_rate])
        commanded = (self._total_at(-DELAYS) - self._total_at(-DELAYS - step)) / step
        kept = math.exp(-step * (commanded.var(axis=0) @ self._weights) / EVIDENCE)
        self._errors = kept * self._errors + step * (commanded - measured) ** 2 @ self._weights
        self._motion = kept * self._motion + step * measured**2 @ self._weights

    def predict(self) -> RobotState:
        """The state once the commands that are under way have been obeyed."""
        assert self.state is not None
        if not (delay := self.delay):
            return self.state
        moves = np.diff(self._total_at(np.linspace(-delay, 0, PREDICTION_STEPS + 1)), axis=0)
        headings = self.state.heading + np.cumsum(moves[:, 2])
        shift = (moves[:, 0] + 1j * moves[:, 1]) @ np.exp(1j * (headings - moves[:, 2] / 2))
        return RobotState(self.state.position + complex(shift), float(headings[-1]), *self._expected)

    def just_after(self) -> Command:
        """How the robot moved on from the last pose, while its lidar swept."""
        if self.state is None:
            return STOP
        if (delay := self.delay) is None or self._errors.min() > (1 - OBEYED) * self._motion:
            return Command(self.state.velocity, self.state.turn_rate)
        if delay < SWEEP / 2:
            return self._expected
        end = min(SWEEP - delay, 0.0)
        ahead, left, turn_rate = np.diff(self._total_at(np.array([-delay, end])), axis=0)[0] / (end + delay)
        return Command(complex(ahead, left), float(turn_rate))

    def _record(self, step: float) -> None:
        """Times count back from now."""
        change = _shortened(self._command.velocity - self._expected.velocity, self._max_acceleration * step)
        self._expected = velocity, turn_rate = Command(self._expected.velocity + change, self._command.turn_rate)
        first = max(int(np.searchsorted(self._times, -DELAYS[-1])) - 1, 0)
        total = self._totals[-1] + step * np.array([velocity.real, velocity.imag, turn_rate])
        self._times = np.append(self._times[first:] - step, 0.0)
        self._totals = np.vstack([self._totals[first:], total]) - total

    def _total_at(self, times: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(times, self._times, column) for column in self._totals.T])


def _shortened(vector: complex, limit: float) -> complex:
    return vector * (limit / abs(vector)) if abs(vector) > limit else vector
