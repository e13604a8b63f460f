"""Rewards are named, weighted terms. A term maps the simulation after a step to one number per world and robot."""

import math
from collections.abc import Callable

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import kernel
from navgym.errors import NavgymError
from navgym.geometry import as_complex, dot, length, scaled, vector_at
from navgym.registry import Registry
from navgym.sim.score import COLLISION, FALL, HAZARD, NOTICED_GAP, SUCCESS
from navgym.sim.state import SimulationState

Term = Callable[[SimulationState], np.ndarray]

REWARDS: Registry[Term] = Registry("reward term")
BODY_COMFORT = 0.2  # metres
WALL_COMFORT = 0.1
TEAM_REACH = 1.5
INTRUSION_DISTANCE, INTRUSION_STEPS = 0.6, 5  # metres between centres

_IS_CRASH = np.isin(np.arange(8), (COLLISION, HAZARD, FALL))


def register_reward(name: str, term: Term) -> None:
    """Make `name` usable in a scenario's `rewards`. `term(simulation)` returns a (worlds, robots) array."""
    REWARDS.add(name, term)


def weighted_terms(weights: dict[str, float]) -> list[tuple[Term, float]]:
    terms = []
    for name, weight in weights.items():
        if isinstance(weight, bool) or not isinstance(weight, int | float) or not math.isfinite(weight):
            raise NavgymError(f"The weight of the reward term {name} must be a finite number, not {weight!r}.")
        terms.append((REWARDS.find(name), weight))
    return [(term, weight) for term, weight in terms if weight]


def progress(simulation: SimulationState) -> np.ndarray:
    """Metres by which the way to the goal got shorter."""
    return simulation.score.gained


def team_progress(simulation: SimulationState) -> np.ndarray:
    """The mean `progress` of the other robots within 1.5 m of its edge, or its own if there are none."""
    return _mean_nearby(simulation.bodies, simulation.score.gained, simulation.score.acted)


def swerve(simulation: SimulationState) -> np.ndarray:
    """The metres that a holonomic robot moved across the direction of its waypoint."""
    bodies, robots = simulation.bodies, simulation.robots.members
    velocity = as_complex(bodies.velocity[:, robots]) * np.exp(-1j * bodies.heading[:, robots])
    return np.abs(velocity.imag) * bodies.dt[:, None]


def time(simulation: SimulationState) -> np.ndarray:
    """The step's length, as the metres that top speed covers in it."""
    return simulation.stride


def arrival(simulation: SimulationState) -> np.ndarray:
    """1 on success."""
    return simulation.score.outcome == SUCCESS


def collision(simulation: SimulationState) -> np.ndarray:
    """1 for a touch, a hazard or a fall."""
    return simulation.score.touching | _IS_CRASH.take(simulation.score.outcome)


def near_body(simulation: SimulationState) -> np.ndarray:
    """From 0 at 0.2 m from another body to 1 at contact."""
    return _nearness(simulation.score.body_gap, BODY_COMFORT)


def personal_space(simulation: SimulationState) -> np.ndarray:
    """The step's seconds, times the square of a share that runs from 0 at 1 m from another body to 1 at contact."""
    return _nearness(simulation.score.body_gap, NOTICED_GAP) ** 2 * simulation.bodies.dt[:, None]


def near_wall(simulation: SimulationState) -> np.ndarray:
    """From 0 at 0.1 m from a barrier to 1 at contact."""
    return _nearness(simulation.score.wall_gap, WALL_COMFORT)


def jolt(simulation: SimulationState) -> np.ndarray:
    """The squared change of velocity, in top speeds."""
    return (simulation.score.jolt / simulation.bodies.max_speed[:, simulation.robots.members]) ** 2


def turn_change(simulation: SimulationState) -> np.ndarray:
    """How far a wheeled body's command to turn differs from the one before, in top turn rates."""
    bodies, robots = simulation.bodies, simulation.robots.members
    change = bodies.commands[:, robots, 0, 1] - bodies.commands[:, robots, 1, 1]
    return np.abs(change) / bodies.max_turn_rate[:, robots] * simulation.robots.drive_kind.turns


def trimmed(simulation: SimulationState) -> np.ndarray:
    """With the shield, how far that changed the action."""
    return simulation.trimmed


def intrusion(simulation: SimulationState) -> np.ndarray:
    """1 within 0.6 m of where another body will be in one of the next five steps, if it keeps its velocity."""
    return _in_the_way(simulation.bodies, simulation.pool.robots)


def new_ground(simulation: SimulationState) -> np.ndarray:
    """What the scenario counts as found in this step: in wander, a 1 m cell not visited before."""
    return simulation.score.discovered


@kernel
def _nearness(gaps: np.ndarray, comfort: float) -> np.ndarray:
    nearness = np.empty(gaps.shape)
    for world in range(gaps.shape[0]):
        for robot in range(gaps.shape[1]):
            nearness[world, robot] = max(1 - gaps[world, robot] / comfort, 0.0)
    return nearness


@kernel
def _mean_nearby(bodies: Bodies, values: np.ndarray, acted: np.ndarray) -> np.ndarray:
    means = values.copy()
    for world, robot in np.ndindex(values.shape):
        total, count = 0.0, 0
        for other in range(values.shape[1]):
            apart = length(vector_at(bodies.position, world, other) - vector_at(bodies.position, world, robot))
            gap = apart - bodies.radius[world, robot] - bodies.radius[world, other]
            if other != robot and acted[world, other] and gap < TEAM_REACH:
                total += values[world, other]
                count += 1
        if count:
            means[world, robot] = total / count
    return means


@kernel
def _in_the_way(bodies: Bodies, robots: int) -> np.ndarray:
    found = np.zeros((len(bodies.dt), robots))
    for world, robot in np.ndindex(found.shape):
        for other in range(bodies.present.shape[1]):
            offset = vector_at(bodies.position, world, other) - vector_at(bodies.position, world, robot)
            for _ in range(INTRUSION_STEPS if other != robot and bodies.present[world, other] else 0):
                offset += scaled(vector_at(bodies.velocity, world, other), bodies.dt[world])
                if dot(offset, offset) < INTRUSION_DISTANCE**2:
                    found[world, robot] = 1.0
    return found


for _term in (
    progress,
    team_progress,
    swerve,
    time,
    arrival,
    collision,
    near_body,
    personal_space,
    near_wall,
    jolt,
    turn_change,
    trimmed,
    intrusion,
    new_ground,
):
    register_reward(_term.__name__, _term)
