"""What the Gymnasium and PettingZoo adapters share."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box

from navgym.envs.rehearsals import compile_for
from navgym.errors import NavgymError, require_choice, require_positive, unknown_name
from navgym.render.episode import Painter
from navgym.render.window import Window
from navgym.scenarios.registry import SCENARIOS, checked_scenario, make_scenario
from navgym.sim.interface import Interface, take_options
from navgym.sim.pool import CasePool
from navgym.sim.rewards import collision, weighted_terms
from navgym.sim.scenario import Scenario
from navgym.sim.score import NOTICED_GAP, Outcome
from navgym.sim.simulation import Simulation

RENDER_MODES = ["rgb_array", "human"]
OUTCOME_NAMES = np.array([outcome.name.lower() for outcome in Outcome], object)
SELF_PLAY = "self"  # as `teammates`
INFO_OPTIONS = ("detailed_info", "cost_margin")


def spaces_of(scenario: Scenario) -> tuple[Box, Any]:
    """One robot's observation and action spaces, with no option of the env set."""
    return Interface(scenario).spaces()


def split_options(scenario: str | Scenario, options: Mapping[str, Any], names: tuple[str, ...]) -> tuple[Any, Any]:
    """The options that have these names, and the scenario's."""
    kind = type(scenario) if isinstance(scenario, Scenario) else checked_scenario(scenario, SCENARIOS.find(scenario))
    return take_options(names, kind, options)


def case_number(index: Any) -> int:
    if not isinstance(index, int | np.integer) or index < 0:
        raise NavgymError(f"The reset option case must be a whole number of 0 or more, not {index!r}.")
    return int(index)


def new_episode(scenario: Scenario, rng: np.random.Generator, options: dict[str, Any] | None) -> Simulation:
    """One pymunk world on a fresh training case, or on the test case that `options["case"]` numbers."""
    index = (options or {}).get("case")
    if index is None:
        cases = scenario.cases("train", [int(rng.integers(2**31))], seed=int(rng.integers(2**62)))
    else:
        cases = scenario.cases("test", [case_number(index)])
    simulation = Simulation(CasePool(cases), 1, "pymunk")
    simulation.reset(np.zeros(1, int), np.zeros(1, int))
    return simulation


def check_reset_options(options: dict[str, Any] | None, known: list[str]) -> None:
    for key in options or {}:
        if key not in known:
            raise NavgymError(unknown_name("reset option", key, known))


def as_action(action: object, interface: Interface) -> np.ndarray:
    """One robot's action as a continuous batch of one."""
    action, size = interface.continuous(action, ()), interface.action_size
    try:
        numbers = np.asarray(action, dtype=float)
    except (TypeError, ValueError):
        raise NavgymError(f"An action must be {size} numbers, not {action!r}.") from None
    if numbers.shape != (size,):
        raise NavgymError(f"An action must have shape {(size,)}, not {numbers.shape}.")
    return numbers[None]


def robot_info(simulation: Simulation, robot: int, details: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """The details alone until the robot's episode ends; then how it did, without the figures that have no value."""
    info: dict[str, Any] = {name: values.item(0, robot) for name, values in details.items()}
    if not simulation.ended[0, robot]:
        return info
    outcome = simulation.score.outcome[0, robot]
    figures = {name: float(values[0, robot]) for name, values in simulation.task.figures().items()}
    figures = {name: value for name, value in figures.items() if not math.isnan(value)}
    time = float(simulation.score.time[0, robot])
    info |= {"outcome": OUTCOME_NAMES[outcome], "is_success": bool(outcome == Outcome.SUCCESS), "time": time}
    return info | figures


class Adapter:
    """Holds the scenario and the env's own options, and draws the first world in a render mode."""

    metadata: dict[str, Any]
    render_mode: str | None
    _simulation: Simulation | None = None
    _window: Window | None = None

    def _set_up(self, scenario: str | Scenario, render_mode: str | None, options: dict[str, Any]) -> None:
        chosen, options = split_options(scenario, options, Interface.OPTIONS)
        info, options = split_options(scenario, options, INFO_OPTIONS)
        self.scenario = make_scenario(scenario, **options)
        self.interface = Interface(self.scenario, **chosen)
        self._cost_margin = info.get("cost_margin", 0.0)
        self._is_detailed = info.get("detailed_info", "cost_margin" in info)
        require_positive("cost_margin", self._cost_margin, or_zero=True)
        if self._cost_margin > NOTICED_GAP or not isinstance(self._is_detailed, bool):
            raise NavgymError(f"detailed_info must be True or False, and cost_margin at most {NOTICED_GAP:g} m.")
        weighted_terms(self.scenario.reward_weights)
        if render_mode is not None:
            require_choice("render_mode", render_mode, RENDER_MODES)
        self.metadata, self.render_mode = {**self.metadata, "render_fps": 1 / self.scenario.dt}, render_mode
        self._painter = Painter()
        compile_for(self.scenario)

    @property
    def simulation(self) -> Simulation:
        if self._simulation is None:
            raise ResetNeeded("Call reset before step or render.")
        return self._simulation

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        picture = self._painter.paint(self.simulation)
        if self.render_mode == "rgb_array":
            return np.array(picture)
        self._window = self._window or Window(fps=1 / self.scenario.dt)
        self._window.show(picture)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def _details(self) -> dict[str, np.ndarray]:
        """(W, R) figures of the last step, once its rewards are known. None are made unless they were asked for."""
        if not self._is_detailed:
            return {}
        simulation, score = self.simulation, self.simulation.score
        clearance = np.minimum(score.body_gap, score.wall_gap).clip(min=0)
        cost = (collision(simulation) | (clearance < self._cost_margin)).astype(float)
        terms = {f"reward_{name}": values for name, values in simulation.reward_terms().items()}
        return terms | {"clearance": clearance, "cost": cost}

    def _follow(self) -> None:
        """After a reset or a step: `human` mode draws by itself."""
        if self.render_mode == "human":
            self.render()
