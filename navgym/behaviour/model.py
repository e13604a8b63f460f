"""How people choose their gait and top speed from the crowd around them (after Yu; Treuille, Cooper, Popovic 2006)."""

import dataclasses
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from navgym.behaviour.fields import Fields
from navgym.behaviour.headway import headways
from navgym.controllers import Team
from navgym.errors import NavgymError, require_positive
from navgym.geometry import as_complex

MOST_CELLS_IN_RADIUS = 10


class State(IntEnum):
    WALKING = 0
    RUNNING = 1
    CONGESTING = 2


STATE_NAMES = np.array([state.name.lower() for state in State])


@dataclass(frozen=True)
class CrowdModel:
    """Densities are in people per square metre, the rest in metres and seconds."""

    sensing_radius: float = 1.0
    cell: float = 0.5
    lookahead: float = 0.5  # the fields are read where the present velocity leads in this time
    planning_interval: float = 0.4

    low_density: float = 1.0  # up to this, top speed is the free speed
    high_density: float = 3.0  # from this, it is the speed of the flow ahead
    creep_speed: float = 0.2  # and never less than this, or a jam could not dissolve
    time_gap: float = 0.0  # seconds kept behind the person ahead (Tordeux, Chraibi, Seyfried 2016); 0 is off
    lane: float = 0.8  # who counts as ahead: those this share of two radii or less to the side

    critical_density: float = 1.5
    walking_flow: float = 0.3  # below `congesting_speed`, so that a jam can walk off
    running_flow: float = 1.45  # below `walking_speed`, so that walkers can break into a run

    walking_speed: float = 1.5
    running_speed: float = 3.0
    congesting_speed: float = 0.6
    walking_acceleration: float = 5.0
    running_acceleration: float = 7.0
    congesting_acceleration: float = 4.0

    def __post_init__(self) -> None:
        for option in dataclasses.fields(CrowdModel):
            may_be_zero = option.name in ("lookahead", "planning_interval", "low_density", "walking_flow", "time_gap")
            require_positive(option.name, getattr(self, option.name), or_zero=may_be_zero)
        for low, high in (("low_density", "high_density"), ("walking_flow", "running_flow")):
            if getattr(self, low) >= getattr(self, high):
                raise NavgymError(f"{low} ({getattr(self, low)}) must be below {high} ({getattr(self, high)}).")
        if not self.cell <= self.sensing_radius <= MOST_CELLS_IN_RADIUS * self.cell:
            raise NavgymError(
                f"sensing_radius ({self.sensing_radius}) must be 1 to {MOST_CELLS_IN_RADIUS} times cell ({self.cell})."
            )

    def speed_limit(self, state: np.ndarray) -> np.ndarray:
        return np.array([self.walking_speed, self.running_speed, self.congesting_speed])[state]

    def acceleration_limit(self, state: np.ndarray) -> np.ndarray:
        return np.array([self.walking_acceleration, self.running_acceleration, self.congesting_acceleration])[state]

    def top_speed(self, free_speed: ArrayLike, density: ArrayLike, flow_ahead: ArrayLike) -> np.ndarray:
        """The free speed in a thin crowd, the flow's speed along one's way in a dense one, and linear between."""
        free = np.asarray(free_speed, dtype=float)
        packed = np.clip((np.asarray(density) - self.low_density) / (self.high_density - self.low_density), 0, 1)
        return free + packed * (np.minimum(np.maximum(flow_ahead, self.creep_speed), free) - free)

    def next_state(self, state: ArrayLike, density: ArrayLike, flow_speed: ArrayLike) -> np.ndarray:
        """The six transitions. Where two apply, the one listed first wins."""
        state, density, flow = np.broadcast_arrays(state, density, flow_speed)
        walking, running, congesting = (state == each for each in State)
        thin, dense = density < self.critical_density, density > self.critical_density
        rules = [
            (walking & thin & (flow > self.running_flow), State.RUNNING),
            (walking & dense & (flow < self.walking_flow), State.CONGESTING),
            (running & (dense | (flow < self.walking_flow)), State.CONGESTING),
            (running & thin & (flow < self.running_flow), State.WALKING),
            (congesting & thin & (flow > self.running_flow), State.RUNNING),
            (congesting & thin & (flow > self.walking_flow), State.WALKING),
        ]
        return np.select([applies for applies, _ in rules], [int(then) for _, then in rules], state)


class GaitPlanner:
    """Senses and plans for `count` bots. Its arrays have a team's rows."""

    def __init__(self, model: CrowdModel, count: int) -> None:
        self.model = model
        self.state = np.zeros(count, np.int64)
        self.speed = np.full(count, model.walking_speed)  # the limit for this step
        self._planned_speed = self.speed.copy()
        self.density, self.flow = np.zeros(count), np.zeros(count, complex)  # as last sensed
        self._wait = np.zeros(count)

    @property
    def acceleration(self) -> np.ndarray:
        return self.model.acceleration_limit(self.state)

    def reset(self, rows: np.ndarray) -> None:
        self.state[rows], self._wait[rows] = State.WALKING, 0.0

    def update(self, team: Team, stepping: np.ndarray) -> None:
        """Call once a step for the `stepping` bots; it plans for those whose time has come."""
        due = np.flatnonzero(stepping & (self._wait < 1e-9))
        if len(due):
            self._plan(team, due)
            self._wait[due] = self.model.planning_interval
        self._wait -= stepping * np.repeat(team.bodies.dt, team.count)
        self.speed = np.minimum(self._planned_speed, self._following_speed(team))

    def _following_speed(self, team: Team) -> np.ndarray | float:
        model = self.model
        if not model.time_gap:
            return np.inf
        reach = 2 * team.bodies.radius[team.bodies.present].max(initial=0) + model.time_gap * team.max_speed.max()
        return np.maximum(headways(team, reach, model.lane) / model.time_gap, model.creep_speed)

    def _plan(self, team: Team, rows: np.ndarray) -> None:
        model, world = self.model, rows // team.count
        position, velocity = as_complex(team.position[rows]), as_complex(team.velocity[rows])
        way = np.exp(1j * np.angle(as_complex(team.waypoint[rows]) - position))
        free_speed = team.max_speed[rows]

        fields, probe = sense(team, np.unique(world), model), position + velocity * model.lookahead
        count, momentum = fields.read(world, probe)
        counted = fields.counts(position, probe)
        others = count - counted
        density = (others + 1) / fields.area
        # Someone alone is the whole flow, and goes at the speed that they like.
        flow = np.where(others > 0, (momentum - counted * velocity) / np.maximum(others, 1), way * free_speed)

        state = self.state[rows] = model.next_state(self.state[rows], density, np.abs(flow))
        predicted = model.top_speed(free_speed, density, (flow * way.conj()).real)
        self._planned_speed[rows] = np.minimum(predicted, model.speed_limit(state))
        self.density[rows], self.flow[rows] = density, flow


def sense(team: Team, worlds: np.ndarray, model: CrowdModel) -> Fields:
    """The fields of the bodies that a team knows of in these worlds."""
    bodies = team.bodies
    index, member = team.visible[worlds].nonzero()
    where = worlds[index], member
    position, velocity = as_complex(bodies.position[where]), as_complex(bodies.velocity[where])
    return Fields(where[0], position, velocity, model.sensing_radius, model.cell)
