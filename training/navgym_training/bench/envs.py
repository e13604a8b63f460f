"""Stepping the envs, beside a plain Python loop of pymunk's swept queries on the same scenes."""

import itertools
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pymunk
import shapely

from navgym.scenarios.registry import make_scenario
from navgym.sim.case import Case
from navgym_training.bench.measure import Figure, calls_per_second

WORLDS = 4096
LEVELS = 1000
SCENES = 12
SETTLING_STEPS = 100  # so that episodes are of all ages, and resets come at their steady rate
ROUNDS = 7
WILLOW = "ros/willow/willow-2010-02-18-0.10.yaml"


def measure(data: Path | None) -> list[Figure]:
    """`data` is the folder that holds the ROS map willow. Without it, generated scan-like maps stand in."""
    willow = data / WILLOW if data and (data / WILLOW).is_file() else None
    large = {"level": willow} if willow else {"levels": min(LEVELS, 16)}
    steps = [batched_step("Obstacles"), batched_step("Level", **large), batched_step("Terrain")]
    single_env = SingleEnvTimer()
    rounds = []
    for _ in range(ROUNDS):  # all take turns, so that a busy moment falls on all alike
        single_env.time_round()
        rounds.append([calls_per_second(step, 0.2, 1) for step in steps])
    loop, single, with_resets = single_env.rates()
    obstacles, level, terrain = (WORLDS * np.median(rounds, axis=0)).tolist()
    batch, map_name = f"{WORLDS:,} worlds, resets counted", "willow" if willow else "generated maps (willow not given)"
    return [
        Figure("pymunk loop on obstacles", loop, "steps/s", note="a move and 32 swept queries"),
        Figure("single env on obstacles", single, "steps/s"),
        Figure("single env over the loop", single / loop, "x", at_least=0.7, note="the same levels and actions"),
        Figure("the same with its resets counted", with_resets / loop, "x", note="each makes a new level"),
        Figure("make_vec on obstacles", obstacles, "steps/s", note=batch),
        Figure("make_vec over the loop", obstacles / loop, "x", at_least=100),
        Figure("make_vec on level over obstacles", level / obstacles, "x", at_least=0.5, note=map_name),
        Figure("make_vec on terrain over obstacles", terrain / obstacles, "x", at_least=0.5),
    ]


def drifting_actions(*shape: int) -> np.ndarray:
    """Random actions that lean towards the waypoint, as those of a policy that has begun to learn."""
    return np.random.default_rng(0).uniform((-0.2, -1.0), 1.0, (*shape, 2)).astype(np.float32)


def batched_step(scenario: str, **options: Any) -> Callable[[], object]:
    env = gymnasium.make_vec(f"navgym/{scenario}-v0", num_envs=WORLDS, **{"levels": LEVELS, **options})
    env.reset(seed=0)
    actions = itertools.cycle(drifting_actions(61, WORLDS))
    for _ in range(SETTLING_STEPS):
        env.step(next(actions))
    return lambda: env.step(next(actions))


class SingleEnvTimer:
    """Plays the same scenes with the plain loop and with the single env."""

    def __init__(self) -> None:
        self.env, self.actions = gymnasium.make("navgym/Obstacles-v0"), drifting_actions(2000)
        self.loops = [PlainLoop(case) for case in make_scenario("obstacles").cases("test", range(SCENES))]
        self.steps, self.seconds = np.zeros((SCENES, 3)), list[np.ndarray]()

    def time_round(self) -> None:
        plain_actions, seconds = self.actions.tolist(), np.empty((SCENES, 3))
        for scene, loop in enumerate(self.loops):
            began = time.perf_counter()
            self.steps[scene, 0] = loop.play(plain_actions)
            looped = time.perf_counter()
            self.env.reset(options={"case": scene})
            started = time.perf_counter()
            self.steps[scene, 1:] = play_env(self.env, self.actions)
            ended = time.perf_counter()
            seconds[scene] = looped - began, ended - started, ended - looped
        self.seconds.append(seconds)

    def rates(self) -> list[float]:
        """Steps a second of the loop, of the env, and of the env with its resets. Each episode's median time counts."""
        return (self.steps.sum(axis=0) / np.median(self.seconds, axis=0).sum(axis=0)).tolist()


def play_env(env: gymnasium.Env[Any, Any], actions: np.ndarray) -> int:
    for step, action in enumerate(actions, 1):
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            return step
    return len(actions)


class PlainLoop:
    """The least that one would write by hand: no reward, no observation array, no checks, and shapes kept whole."""

    def __init__(self, case: Case) -> None:
        assert case.level is not None
        self.case, self.space = case, pymunk.Space()
        ground, rim = self.space.static_body, shapely.get_coordinates(case.level.bounds).tolist()
        outlines = [*itertools.pairwise(rim), *(list(box.polygon.exterior.coords) for box in case.level.regions)]
        self.space.add(*(pymunk.Poly(ground, corners) for corners in outlines))
        self.space.add(*(pymunk.Circle(ground, radius, (x, y)) for x, y, radius in case.level.pillars.tolist()))
        self.distances: list[float] = []

    def play(self, actions: list[list[float]]) -> int:
        """The number of steps until a touch, the goal or the time limit."""
        scenario, query, anything = self.case.scenario, self.space.segment_query_first, pymunk.ShapeFilter()
        radius, reach, stride = scenario.radius, scenario.range, scenario.speed * scenario.dt
        rays = (scenario.fan.directions.T * reach).tolist()
        (x, y), (goal_x, goal_y) = self.case.starts[0].tolist(), self.case.goals[0].tolist()
        apart = math.hypot(goal_x - x, goal_y - y)
        cos, sin, step = (goal_x - x) / apart, (goal_y - y) / apart, 0
        for step, (ahead, left) in enumerate(actions[: math.ceil(self.case.time_limit / scenario.dt)], 1):  # noqa: B007
            scale, before = stride / max(math.hypot(ahead, left), 1.0), (x, y)
            here = x, y = x + (ahead * cos - left * sin) * scale, y + (ahead * sin + left * cos) * scale
            touch = query(before, here, radius, anything)
            apart = math.hypot(goal_x - x, goal_y - y)
            cos, sin = (goal_x - x) / apart, (goal_y - y) / apart
            hits = [query(here, (x + a * cos - b * sin, y + a * sin + b * cos), radius, anything) for a, b in rays]
            self.distances = [hit.alpha * reach if hit else reach for hit in hits]
            if touch or apart < scenario.goal_tolerance:
                break
        return step
