"""The Gymnasium vector env, on the batched world."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from navgym.envs.front import OUTCOME_NAMES, RENDER_MODES, Display, FirstRobots, check_reset_options, spaces_of
from navgym.envs.pool import CasePool
from navgym.envs.rewards import weighted_terms
from navgym.envs.simulation import Simulation
from navgym.errors import NavgymError, require_choice
from navgym.scenarios.registry import make_scenario
from navgym.scenarios.scenario import Scenario
from navgym.scenarios.task import Outcome


class NavVectorEnv(VectorEnv):
    """`num_envs` copies of NavEnv, whose docstring is the spec, stepped in compiled kernels on all cores.

    Resets draw from a pool of `levels` training levels made from `pool_seed`, which the first reset builds.
    `render` draws the first world.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        scenario: str | Scenario,
        num_envs: int = 1,
        *,
        levels: int = 1000,
        pool_seed: int = 0,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        for name, number, least in (("num_envs", num_envs, 1), ("levels", levels, 1), ("pool_seed", pool_seed, 0)):
            if not isinstance(number, int | np.integer) or number < least:
                raise NavgymError(f"{name} must be a whole number of {least} or more, not {number!r}.")
        require_choice("autoreset_mode", getattr(autoreset_mode, "value", autoreset_mode), ("NextStep", "SameStep"))
        self.scenario = make_scenario(scenario, **options)
        weighted_terms(self.scenario)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.metadata = {
            **self.metadata,
            "autoreset_mode": AutoresetMode(autoreset_mode),
            "render_fps": 1 / self.scenario.dt,
        }
        self.single_observation_space, self.single_action_space = spaces_of(self.scenario)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._case_count, self._pool_seed = levels * self.scenario.cases_per_level, pool_seed
        self._max_steps = max_episode_steps or np.inf
        self._steps, self._over = np.zeros(num_envs, int), np.zeros(num_envs, bool)
        self._everyone = np.ones((num_envs, 1), bool)
        self._display = Display(render_mode, self.scenario.dt)
        self._robots: FirstRobots | None = None

    @property
    def simulation(self) -> Simulation:
        return self._started().simulation

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        check_reset_options(options, [])
        if self._robots is None:
            pool = CasePool(self.scenario.cases("train", range(self._case_count), self._pool_seed))
            self._robots = FirstRobots(Simulation(pool, self.num_envs))
        self._over[:] = True
        self._restart()
        self._display.follow(self.simulation)
        return self._robots.team.observe(self._everyone), {}

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        robots = self._started()
        simulation, playing = robots.simulation, ~self._over
        robots.step(actions)
        self._steps += 1
        rewards = simulation.rewards()[:, 0] * playing
        terminated = simulation.ended[:, 0] & ~simulation.score.out_of_time[:, 0] & playing
        truncated = (simulation.score.out_of_time[:, 0] | (self._steps >= self._max_steps)) & playing
        ended = terminated | truncated
        infos = self._infos(ended) if ended.any() else {}
        self._restart()
        observations = robots.team.observe(self._everyone)
        self._over = ended.copy()
        if self.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP and infos:
            final = np.full(self.num_envs, None)
            final[ended] = np.fromiter(observations[ended], object)
            infos = {"final_obs": final, "_final_obs": ended, "final_info": infos, "_final_info": ended}
            self._restart()
            robots.team.observe(ended[:, None], into=observations)
        self._display.follow(simulation)
        return observations, rewards, terminated, truncated, infos

    def render(self) -> Any:
        picture = self._display.render(self.simulation)
        return None if picture is None else (picture,)

    def close_extras(self, **kwargs: Any) -> None:
        self._display.close()

    def _infos(self, ended: np.ndarray) -> dict[str, Any]:
        score = self.simulation.score
        outcome = np.where(score.outcome[:, 0] == Outcome.RUNNING, Outcome.TIMEOUT, score.outcome[:, 0])
        values = {
            "outcome": OUTCOME_NAMES[outcome],
            "is_success": outcome == Outcome.SUCCESS,
            "time": score.time[:, 0].copy(),
        }
        values |= {name: figure[:, 0] for name, figure in self.simulation.task.figures().items()}
        return values | {f"_{name}": ended for name in values}

    def _restart(self) -> None:
        worlds = np.flatnonzero(self._over)
        if len(worlds):
            cases = self.np_random.integers(self._case_count, size=len(worlds))
            self.simulation.reset(worlds, cases, self.np_random.integers(2**62, size=len(worlds)))
            self._started().begin(self._over)
            self._steps[worlds], self._over[worlds] = 0, False

    def _started(self) -> FirstRobots:
        if self._robots is None:
            raise gymnasium.error.ResetNeeded("Call reset before step or render.")
        return self._robots
