"""Many episodes of one scenario, stepped together. Every env, evaluation and training run is an adapter of this."""

import math
from typing import Any, cast

import numpy as np

from navgym.compiled import lean_kernel, run_on_cores
from navgym.errors import NavgymError
from navgym.filters import Situation
from navgym.geometry import lengths
from navgym.pipeline import Filtered, Pipeline
from navgym.sim.pool import CasePool
from navgym.sim.rewards import weighted_terms
from navgym.sim.scenario import Scenario
from navgym.sim.score import NOTICED_GAP, Outcome, Step, judge
from navgym.sim.state import SimulationState
from navgym.sim.task import Task
from navgym.world.pace import set_pace
from navgym.world.physics import BUBBLE

ONE = np.ones((), np.uint64)


class Simulation(SimulationState):
    """Resets and steps its state by the standard rules and those of the scenario's task.

    A robot stops when its episode ends, and a world when all of its robots' have. Nothing resets by itself.
    """

    def __init__(self, pool: CasePool, worlds: int, world: str = "batched") -> None:
        super().__init__(pool, worlds, world)
        self._step = Step(
            self.guidance.tours.goal,
            np.zeros(self.bodies.present.shape, np.int64),
            np.zeros(self.bodies.velocity.shape),
            np.zeros(self.bodies.present.shape),
            self.aims.remaining,
            np.zeros(self.bodies.present.shape, BUBBLE),
            self.physics.blocks,
            self.scenario.ends_at_goal,
            self.scenario.ends_at_touch,
            self.outlined is not None,
        )
        terms = weighted_terms(self.scenario.reward_weights)
        self._terms, self._weights = [term for term, _ in terms], np.array([weight for _, weight in terms], float)
        self._term_values = np.zeros((len(terms), worlds, pool.robots))
        self._is_fresh = np.zeros(worlds, bool)  # true while a world is being reset
        self.pipeline = Pipeline(self.robots, self._perceive, self._route, self.robots.move)
        self.task = cast(Scenario, self.scenario).task(self)

    def use(self, controller: Any) -> None:
        """Have this controller decide for the robots, with its filters and the scenario's. Call it before `reset`."""
        self.pipeline.controller = Filtered(controller, usual=self.scenario.usual_filters)
        if hasattr(controller, "join"):
            controller.join(self)

    def decide(self) -> np.ndarray:
        """The actions of the controller in use."""
        actions = self.pipeline.decide()
        if self.situation is not None:
            self.status = self.situation.status.reshape(self.status.shape)
            self.trimmed[:] = lengths(actions - self.situation.wanted).reshape(self.trimmed.shape)
        return actions

    @property
    def situation(self) -> Situation | None:
        """Of the last decision, if a filter took part."""
        return None if self.pipeline.controller is None else self.pipeline.controller.situation

    def reset(self, worlds: np.ndarray, cases: np.ndarray, noise_seeds: np.ndarray | None = None) -> None:
        """Start `worlds` on these cases of the pool, with each case's own noise unless seeds are given."""
        pool, bodies, score = self.pool, self.bodies, self.score
        self.case[worlds], self.running[worlds] = cases, True
        self.now[worlds] = 0.0
        for state, start in zip(bodies, pool.bodies, strict=True):
            state[worlds] = start[cases]
        for tally in (score.time, score.path_length, score.velocity_change, score.touches, score.touching):
            tally[worlds] = 0
        score.outcome[worlds] = np.where(bodies.present[worlds, : pool.robots], Outcome.RUNNING, Outcome.ABSENT)
        score.closest[worlds], self._step.bubbles["room"][worlds] = NOTICED_GAP, 0.0
        score.time_limit[worlds], score.tolerance[worlds] = pool.time_limit[cases], pool.tolerance[cases]
        self.stride[worlds] = bodies.max_speed[worlds, : pool.robots] * bodies.dt[worlds, None]
        self._noise[worlds] = pool.noise[cases]
        self.rng_counter[worlds] = pool.noise_seed[cases] if noise_seeds is None else noise_seeds
        self._seen_by_walkers[worlds, : pool.robots] = pool.robots_seen[cases, None]

        fresh = np.zeros(bodies.present.shape, bool)
        fresh[worlds] = True
        self.guidance.reset(worlds)
        if self.walker_driver is not None:  # any other task may change what the walkers do
            self.walker_driver.reset(worlds, cases, may_replay=type(self.task) is Task)
        self.task.reset(worlds)
        self._is_fresh[worlds] = True
        if self.pipeline.controller is not None:
            self.pipeline.controller.reset(np.repeat(self._is_fresh, pool.robots))
        self.pipeline.observe(fresh)
        self._is_fresh[worlds] = False

    def step(self, actions: object) -> None:
        """Advance every running world. `actions` has one row per robot; bad ones are refused before anything moves."""
        bodies, score = self.bodies, self.score
        checked = self.task.adjust(self.robots.checked(actions))
        self._step.remaining_before[:] = self.aims.remaining
        self._step.velocity_before[:] = bodies.velocity
        if self.pool.walkers:
            self.task.drive_walkers()  # first, so that they cannot react to what the robots are about to do
        self.pipeline.drive(checked)
        if self.outlined is None:
            self.physics.move(self._step.touched, self._step.bubbles, self.pool.robots)
        else:
            self.outlined.move(self._step.touched, self._step.bubbles, score)
        self.rng_counter += ONE
        self.now += bodies.dt

        self.guidance.advance_tours()
        self.pipeline.observe(bodies.active)
        grain = max(1024 // self.pool.robots, 1)
        run_on_cores(judge, self.worlds, bodies, self.physics.barriers, self._step, score, grain=grain)
        self.task.judge()
        self._stop_finished()

    def rewards(self) -> np.ndarray:
        """(W, R) rewards for the last step."""
        for index, term in enumerate(self._terms):
            values = term(self)
            try:
                self._term_values[index] = values
            except (TypeError, ValueError) as error:
                raise NavgymError(
                    f"The reward term {getattr(term, '__name__', term)} must return one number per world and robot, "
                    f"an array of shape {self.stride.shape}: {error}."
                ) from error
        total = np.empty(self.stride.shape)
        if not _weigh(self._term_values, self._weights, self.score.acted, total):
            raise NavgymError("A reward term returned NaN or infinity for a running robot; terms must be finite.")
        return total

    def reward_terms(self) -> dict[str, np.ndarray]:
        """Each term's weighted (W, R) part of the last `rewards`."""
        parts = self._term_values * self._weights[:, None, None] * self.score.acted
        return dict(zip((name for name, weight in self.scenario.reward_weights.items() if weight), parts, strict=True))

    def _perceive(self, moved: np.ndarray) -> None:
        """Robots scan. A disc's fan is swept only if its controller asks for it."""
        if self.outlined is not None:
            self.outlined.scan(moved, self._is_fresh, self.robots.visible, self._noise, self.rng_counter)
        for sensing in self.sensings.values():
            sensing.reset(np.repeat(self._is_fresh, sensing.team.count))
            sensing.note_moves(sensing.team.rows(moved))
        zones = self.pool.levels.slow_zones
        if len(zones.faces):
            run_on_cores(set_pace, self.worlds, self.bodies._replace(active=moved), zones, grain=1024)

    def _route(self, moved: np.ndarray) -> None:
        self.guidance.update(moved & self.walker_driver.aiming if self.walker_driver else moved)
        self.task.aim()

    def _stop_finished(self) -> None:
        self.ended = np.logical_and(self.score.acted, self.score.outcome)
        if not np.count_nonzero(self.ended):
            return
        bodies, where = self.bodies, self.ended.nonzero()
        bodies.active[where] = False
        self.running[:] = bodies.active[:, self.robots.members].any(axis=1)
        bodies.active[~self.running] = False
        # The last robots of a world stay as they are, for their final observation.
        others_go_on = (self.ended & self.running[:, None]).nonzero()
        bodies.velocity[others_go_on] = 0.0
        bodies.present[others_go_on] = not self.scenario.finished_robots_leave


@lean_kernel
def _weigh(values: np.ndarray, weights: np.ndarray, acted: np.ndarray, total: np.ndarray) -> bool:
    """Sum the terms' values for the robots that acted. False if a sum is not finite."""
    finite = True
    for world in range(total.shape[0]):
        for robot in range(total.shape[1]):
            reward = 0.0
            for term in range(len(weights) if acted[world, robot] else 0):
                reward += weights[term] * values[term, world, robot]
            total[world, robot] = reward
            finite &= math.isfinite(reward)
    return finite
