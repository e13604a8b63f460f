import dataclasses

import numpy as np
import shapely
from PIL.ImageDraw import ImageDraw

from navgym.behaviour.exploring import BIAS, check_bias
from navgym.behaviour.model import CrowdModel
from navgym.behaviour.retrievers import Retrievers
from navgym.behaviour.roadmap import Roadmap
from navgym.crowd.checks import as_vectors
from navgym.errors import NavgymError
from navgym.level.generators import rooms
from navgym.render.level import Viewport
from navgym.render.overlays import draw_fields, draw_retrieval
from navgym.scenarios.level import LevelScenario
from navgym.sim.case import Case, Draw
from navgym.sim.placing import BODY_GAP, START_MARGIN, scatter
from navgym.sim.score import Outcome
from navgym.sim.state import SimulationState
from navgym.sim.task import Task

MAX_PARTICLES = 10_000
LOOKING_INTERVAL = 0.5  # seconds; agents also look whenever one of them reaches its goal


class Retrieval(LevelScenario):
    """Eight agents explore a building for scattered particles, and carry each to the drop-off."""

    size: float = 24.0
    agents: int = 8
    particles: int | tuple = 30  # how many to scatter, or their [x, y]
    drop_off: tuple | None = None  # [x, y]; by default the roomiest place
    bias: float = BIAS  # an edge's chance is in proportion to 1 / weight ** bias
    guide: str = "navmesh"
    time_limit: float | None = 1200.0

    cases_per_level = 8
    test_cases = 50
    ends_at_goal = False
    ends_at_touch = False
    finished_robots_leave = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_bias(self.bias)
        count = self.particles if isinstance(self.particles, int) else len(as_vectors("particles", self.particles))
        if not 1 <= count <= MAX_PARTICLES:
            raise NavgymError(f"particles must be from 1 to {MAX_PARTICLES}, not {count}.")
        if self.drop_off is not None:
            as_vectors("drop_off", self.drop_off, 1)

    def case(self, draw: Draw) -> Case:
        level = self.given_level or draw.level(lambda rng: rooms(rng, self.size))
        key = ("roadmap", self.body, repr(self.drop_off))
        roadmap = level.derived(key, lambda: Roadmap(level, start=self.drop_off, body=self.body))
        drop_off, roomy = roadmap.nodes[0], self.mesh(level, START_MARGIN)

        def sample(count: int) -> np.ndarray:
            points = roomy.sample(draw.rng, count, part=drop_off)
            return points[shapely.contains_xy(roadmap.area, points)]  # not below a ledge with no way back

        def near_drop_off(count: int) -> np.ndarray:
            points = sample(16 * count)
            return points[np.argsort(np.hypot(*(points - drop_off).T))]

        starts = scatter(near_drop_off, self.agents, 2 * self.radius + BODY_GAP, "agents")
        particles = (
            scatter(sample, self.particles, 0, "particles") if isinstance(self.particles, int) else self.particles
        )
        extras = {"roadmap": roadmap, "particles": particles}
        return Case(level=level, starts=starts, goals=np.tile(drop_off, (self.agents, 1)), extras=extras)

    def task(self, simulation: SimulationState) -> Task:
        return Retrieving(simulation)

    def generated(self) -> "Retrieval":
        """Places that were given belong to the real map, and go with it."""
        if self.level is None:
            return self
        count = self.particles if isinstance(self.particles, int) else len(self.particles)
        return dataclasses.replace(self, level=None, drop_off=None, particles=count)


class Retrieving(Task):
    """Sends the robots where their `Retrievers` decide. All succeed when the last reachable particle is in."""

    def __init__(self, simulation: SimulationState) -> None:
        super().__init__(simulation)
        self.retrievers: dict[int, Retrievers] = {}
        self._next_look = np.zeros(simulation.worlds)
        self._finished_at = np.full(simulation.worlds, np.nan)

    def reset(self, worlds: np.ndarray) -> None:
        simulation = self.simulation
        self._finished_at[worlds] = np.nan
        for world in np.asarray(worlds).tolist():
            case = simulation.pool.cases[simulation.case[world]]
            self.retrievers[world] = Retrievers(
                case.extras["roadmap"],
                case.extras["particles"],
                len(case.starts),
                seed=case.noise_seed,
                bias=case.scenario.bias,  # type: ignore[attr-defined]
                tolerance=case.scenario.goal_tolerance,
            )
            self._think(world, 0.0)

    def judge(self) -> None:
        simulation, score = self.simulation, self.simulation.score
        for world, robot in zip(*(score.acted & (score.outcome > Outcome.TIMEOUT)).nonzero(), strict=True):
            self.retrievers[world].lose(robot)
        time = score.time.max(axis=1)
        arrived = score.acted & (simulation.aims.remaining[:, simulation.robots.members] < score.tolerance[:, None])
        score.discovered[:] = 0
        for world in np.flatnonzero(simulation.running & ((time >= self._next_look) | arrived.any(axis=1))).tolist():
            self._think(world, time[world])
            if self.retrievers[world].done:
                self._finished_at[world] = time[world]
                working = score.acted[world] & np.isin(score.outcome[world], (Outcome.RUNNING, Outcome.TIMEOUT))
                score.outcome[world, working], score.out_of_time[world] = Outcome.SUCCESS, False

    def _think(self, world: int, time: float) -> None:
        retrievers, simulation = self.retrievers[world], self.simulation
        before = retrievers.states
        changed = retrievers.update(simulation.bodies.position[world, : len(before)], time)
        if len(changed):
            simulation.guidance.send(np.full(len(changed), world), changed, retrievers.goals[changed])
            delivered = [was == "homing" != now for was, now in zip(before, retrievers.states, strict=True)]
            simulation.score.discovered[world, : len(before)] = delivered
        self._next_look[world] = time + LOOKING_INTERVAL - 1e-6

    def figures(self) -> dict[str, np.ndarray]:
        names = ("retrieved", "unreachable", "node_coverage", "edge_coverage")
        values = np.full((len(names), self.simulation.worlds), np.nan)
        for world, each in self.retrievers.items():
            shares = (each.delivered[each.reachable], each.visited_nodes, each.walked_edges)
            retrieved, nodes, edges = (flags.mean() if len(flags) else np.nan for flags in shares)
            values[:, world] = retrieved, (~each.reachable).sum(), nodes, edges
        per_world = dict(zip(names, values, strict=True)) | {"time_to_retrieve_all": self._finished_at}
        robots = self.simulation.pool.robots
        figures = {name: np.repeat(value[:, None], robots, axis=1) for name, value in per_world.items()}
        return figures | {"collisions": self.simulation.score.touches.copy()}

    def states(self) -> np.ndarray:
        states = self.walker_states()
        for world, retrievers in self.retrievers.items():
            states[world, : len(retrievers.states)] = retrievers.states
        return states

    def draw(self, draw: ImageDraw, view: Viewport, world: int, overlays: set[str]) -> None:
        draw_fields(draw, view, self.simulation.robots, CrowdModel(), world, overlays)
        draw_retrieval(draw, view, self.retrievers[world], self.simulation.bodies.position[world])
