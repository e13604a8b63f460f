"""What the Gymnasium and PettingZoo fronts share."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from navgym.controllers import make_controller
from navgym.controllers.observation import observation_size
from navgym.envs.pool import CasePool
from navgym.envs.simulation import Simulation
from navgym.errors import NavgymError, require_choice, unknown_name
from navgym.scenarios.scenario import Scenario
from navgym.scenarios.task import Outcome

RENDER_MODES = ["rgb_array", "human"]
OUTCOME_NAMES = np.array([outcome.name.lower() for outcome in Outcome], object)


def spaces_of(scenario: Scenario) -> tuple[Box, Box]:
    """One robot's observation and action spaces."""
    return Box(-1, 1, (observation_size(scenario.fan),), np.float32), Box(-1, 1, (scenario.action_size,), np.float32)


def new_episode(scenario: Scenario, rng: np.random.Generator, options: dict[str, Any] | None) -> Simulation:
    """One pymunk world on a fresh training case, or on the test case that `options["case"]` numbers."""
    index = (options or {}).get("case")
    if index is None:
        cases = scenario.cases("train", [int(rng.integers(2**31))], seed=int(rng.integers(2**62)))
    elif isinstance(index, int | np.integer) and index >= 0:
        cases = scenario.cases("test", [int(index)])
    else:
        raise NavgymError(f"The reset option case must be a whole number of 0 or more, not {index!r}.")
    simulation = Simulation(CasePool(cases), 1, "pymunk")
    simulation.reset(np.zeros(1, int), np.zeros(1, int))
    return simulation


def check_reset_options(options: dict[str, Any] | None, known: list[str]) -> None:
    for key in options or {}:
        if key not in known:
            raise NavgymError(unknown_name("reset option", key, known))


def as_action(action: object, size: int) -> np.ndarray:
    """One robot's action as a batch of one."""
    try:
        numbers = np.asarray(action, dtype=float)
    except (TypeError, ValueError):
        raise NavgymError(f"An action must be {size} numbers, not {action!r}.") from None
    if numbers.shape != (size,):
        raise NavgymError(f"An action must have shape {(size,)}, not {numbers.shape}.")
    return numbers[None]


def robot_info(simulation: Simulation, robot: int) -> dict[str, Any]:
    """Empty until the robot's episode ends; then how it did, without the figures that have no value."""
    if not simulation.ended[0, robot]:
        return {}
    outcome = simulation.score.outcome[0, robot]
    figures = {name: float(values[0, robot]) for name, values in simulation.task.figures().items()}
    figures = {name: value for name, value in figures.items() if not math.isnan(value)}
    time = float(simulation.score.time[0, robot])
    return {"outcome": OUTCOME_NAMES[outcome], "is_success": bool(outcome == Outcome.SUCCESS), "time": time, **figures}


class FirstRobots:
    """Lets an env drive the first robot of each world, while the scenario's `teammates` drives the others."""

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        count = simulation.pool.robots - 1
        self.team = simulation.robot_team(0, 1)
        self._others = simulation.robot_team(1, count) if count else None
        self._controller = make_controller(simulation.scenario.teammates) if count else None

    def begin(self, fresh: np.ndarray) -> None:
        """The worlds of this mask have been reset."""
        if self._others is not None and self._controller is not None:
            self._controller.reset(np.repeat(fresh, self._others.count))

    def step(self, actions: object) -> None:
        if self._others is None or self._controller is None:
            self.simulation.step(actions)
            return
        self._others.forget_observation()
        both = [self.team.checked(actions), self._others.checked(self._controller.act(self._others))]
        self.simulation.step(np.concatenate(both, axis=1).reshape(-1, 2)[:, -self.team.action_size :])


class Display:
    """Draws one world in a render mode."""

    def __init__(self, mode: str | None, dt: float) -> None:
        if mode is not None:
            require_choice("render_mode", mode, RENDER_MODES)
        self.mode, self.dt = mode, dt
        self._painter: Any = None
        self._window: Any = None

    def render(self, simulation: Simulation) -> np.ndarray | None:
        if self.mode is None:
            return None
        from navgym.render.episode import Painter
        from navgym.render.window import Window

        self._painter = self._painter or Painter()
        picture = self._painter.paint(simulation)
        if self.mode == "rgb_array":
            return np.array(picture)
        self._window = self._window or Window(fps=1 / self.dt)
        self._window.show(picture)
        return None

    def follow(self, simulation: Simulation) -> None:
        """After a reset or a step: `human` mode draws by itself."""
        if self.mode == "human":
            self.render(simulation)

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None
