import contextlib
import dataclasses
from collections.abc import Iterator
from dataclasses import field
from functools import cache, cached_property

import numpy as np
import shapely
from PIL.ImageDraw import ImageDraw

from navgym.behaviour.model import STATE_NAMES, CrowdModel, GaitPlanner
from navgym.behaviour.model import State as Gait
from navgym.behaviour.pathway import Pathway
from navgym.errors import NavgymError, NoPath, require_positive
from navgym.level.level import Level
from navgym.navmesh import NavMesh
from navgym.options import build
from navgym.render.level import Viewport
from navgym.render.overlays import PATH, draw_fields, draw_line
from navgym.scenarios.level import PartScenario
from navgym.sim.case import Case, Draw
from navgym.sim.options import Ignored
from navgym.sim.placing import BODY_GAP, START_MARGIN, scatter
from navgym.sim.score import Outcome
from navgym.sim.state import SimulationState
from navgym.sim.task import Task

PARK_PATH = ((-22, -4), (-12, 3), (0, 0), (12, -3), (22, 4))
PARK_OBSTACLES = ((-8, 4.5, 3.0), (8, -4.5, 3.0))
STATION_SPACING = 4.0  # metres along the path
STATION_REACHED = 2.0  # metres of walking from a station at which an agent heads for the next
STROLLING, JOGGING = (0.4, 0.56), (0.8, 1.0)  # free speeds, as shares of `speed`
LEAST_PACE = 0.2  # of its free speed, which an agent must average along the path to succeed


@cache
def _park() -> Level:
    return Level(shapely.box(-27, -11, 27, 11), pillars=PARK_OBSTACLES, name="promenade")


class Promenade(PartScenario):
    """A hundred people follow a path past two large round obstacles, turning back at its ends, for a minute."""

    path: tuple | None = None  # [x, y] points; on your own level by default the way between two distant places
    width: float = 5.0  # of the path
    agents: int = 100
    joggers: float = 0.2  # the share of agents who like to run
    model: dict[str, float] = field(default_factory=dict)  # options of CrowdModel, as in model.critical_density=2
    speed: float = 2.5
    guide: str = "navmesh"
    time_limit: float | None = 60.0

    test_cases = 10
    ends_at_goal = False
    ends_at_touch = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("width", self.width)
        if not 0 <= self.joggers <= 1:
            raise NavgymError(f"joggers is a share of the agents, from 0 to 1, not {self.joggers!r}.")
        _ = self.crowd_model, self.path is None or Pathway(self.path)

    @cached_property
    def crowd_model(self) -> CrowdModel:
        return build(CrowdModel, self.model, "model")

    @cached_property
    def place(self) -> Level:
        return self.given_level or _park()

    def ignored(self) -> Iterator[Ignored]:
        yield from super().ignored()
        yield Ignored(("goal_tolerance",), "nobody stops at a goal")

    def case(self, draw: Draw) -> Case:
        mesh, rng = self.mesh(self.place, START_MARGIN), draw.rng
        way = self._pathway(mesh, rng)
        marks = np.linspace(0, way.length, max(round(way.length / STATION_SPACING), 1) + 1)
        middles = np.array([mesh.path(point, point).points[0] for point in self._usable(way.at(marks), mesh)])

        def on_path(count: int) -> np.ndarray:
            points = mesh.sample(rng, 16 * count, part=middles[0])
            return points[np.hypot(*(points - way.at(way.locate(points))).T) <= self.width / 2]

        starts = scatter(on_path, self.agents, 2 * self.radius + BODY_GAP, "agents")
        heading = rng.choice([-1, 1], self.agents)
        station = np.clip(np.searchsorted(marks, way.locate(starts)) - (heading < 0), 0, len(marks) - 1)
        stations = _lanes(way, marks, middles, rng.uniform(-0.5, 0.5, self.agents) * self.width, mesh)
        jogs = rng.random(self.agents) < self.joggers
        jogging, strolling = (rng.uniform(low, high, self.agents) for low, high in (JOGGING, STROLLING))
        speeds = np.where(jogs, jogging, strolling) * self.speed
        extras = {"way": way, "stations": stations, "station": station, "heading": heading, "speeds": speeds}
        return Case(level=self.place, starts=starts, goals=stations[np.arange(self.agents), station], extras=extras)

    def _pathway(self, mesh: NavMesh, rng: np.random.Generator) -> Pathway:
        if self.path is not None or self.level is None:
            return Pathway(PARK_PATH if self.path is None else self.path)
        ways = []
        for start, end in mesh.sample(rng, 32, part=self.played_part).reshape(-1, 2, 2):
            with contextlib.suppress(NoPath):  # a ledge leads one way only
                mesh.path(end, start)
                ways.append(Pathway(mesh.path(start, end).points))
        if not ways:
            raise NavgymError(
                "The level has no long way that can be walked in both directions; give path=[[x, y], ...]."
            )
        return max(ways, key=lambda way: way.length)

    @staticmethod
    def _usable(points: np.ndarray, mesh: NavMesh) -> np.ndarray:
        """Where the path runs through an obstacle, the nearest place beside it."""
        return shapely.get_coordinates(shapely.shortest_line(mesh.area, shapely.points(points)))[::2]

    def task(self, simulation: SimulationState) -> Task:
        return Strolling(simulation)

    def generated(self) -> "Promenade":
        return self if self.level is None else dataclasses.replace(self, level=None, path=None, part=None)


def _lanes(way: Pathway, marks: np.ndarray, middles: np.ndarray, offsets: np.ndarray, mesh: NavMesh) -> np.ndarray:
    """(agents, stations, 2): each agent keeps its own offset from the path, squeezed where a side has less room."""
    along = way.at(marks + 0.5) - way.at(marks - 0.5)
    left = along[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    shares, widest = np.linspace(0, 1, 21)[1:], np.abs(offsets).max()
    room = {
        side: mesh.contains(middles + side * widest * shares[:, None, None] * left).cumprod(axis=0).mean(axis=0)
        for side in (-1, 1)
    }
    return middles + (offsets[:, None] * np.where(offsets[:, None] > 0, room[1], room[-1]))[..., None] * left


class Strolling(Task):
    """Leads the robots from station to station, within the limits that the crowd model plans for them.

    Success is lasting to the end without an overlap, while getting somewhere.
    """

    def __init__(self, simulation: SimulationState) -> None:
        super().__init__(simulation)
        shape = self._shape = simulation.score.outcome.shape
        self.planner = GaitPlanner(simulation.scenario.crowd_model, len(simulation.robots))  # type: ignore[attr-defined]
        most = max(case.extras["stations"].shape[1] for case in simulation.pool.cases)
        self._stations, self._last = np.zeros((*shape, most, 2)), np.zeros(shape, np.int64)
        self._station, self._heading = np.zeros(shape, np.int64), np.ones(shape, np.int64)
        self._overlapping, self._unplanned = np.zeros(shape, bool), np.zeros(shape, bool)
        self._overlaps, self._progress, self._turns = np.zeros(shape), np.zeros(shape), np.zeros(shape)
        self._seconds_in = np.zeros((len(Gait), *shape))
        self._agility = np.zeros(shape)  # the body's own limit on acceleration

    def reset(self, worlds: np.ndarray) -> None:
        simulation = self.simulation
        for world in np.asarray(worlds).tolist():
            extras = simulation.pool.cases[simulation.case[world]].extras
            count, stations, _ = extras["stations"].shape
            self._stations[world, :count, :stations], self._last[world] = extras["stations"], stations - 1
            self._station[world, :count], self._heading[world, :count] = extras["station"], extras["heading"]
            simulation.bodies.max_speed[world, :count] = extras["speeds"]
        for tally in (self._overlapping, self._overlaps, self._progress, self._turns, *self._seconds_in):
            tally[worlds] = 0
        self._agility[worlds] = simulation.bodies.max_acceleration[worlds, : self._shape[1]]
        self._unplanned[worlds] = True
        self.planner.reset(self._unplanned.ravel())

    def aim(self) -> None:
        simulation, team, bodies = self.simulation, self.simulation.robots, self.simulation.bodies
        # After a reset only those worlds are aimed anew; the others have not moved.
        moved = self._unplanned if self._unplanned.any() else bodies.active[:, team.members]
        self.planner.update(team, moved.ravel())
        pace = np.minimum(self.planner.speed / team.max_speed, 1).reshape(self._shape)
        if len(simulation.pool.levels.slow_zones.faces):
            pace = np.minimum(pace, bodies.pace[:, team.members])
        bodies.pace[:, team.members] = pace
        limit = self.planner.acceleration.reshape(self._shape)
        bodies.max_acceleration[:, team.members] = np.minimum(limit, self._agility)
        simulation.aims.remaining[:, team.members] += STATION_SPACING  # nobody slows down for a station
        self._unplanned[:] = False

    def judge(self) -> None:
        simulation, score, team = self.simulation, self.simulation.score, self.simulation.robots
        overlapping = score.acted & (score.body_gap < 0)
        self._overlaps += overlapping & ~self._overlapping
        self._overlapping = overlapping
        self._seconds_in += score.acted * simulation.bodies.dt[:, None] * np.equal.outer(list(Gait), self._states)
        way = team.waypoint - team.position
        speed = (team.velocity * way).sum(axis=1) / np.maximum(np.hypot(*way.T), 1e-9)
        gained = score.acted * speed.reshape(self._shape) * simulation.bodies.dt[:, None]
        self._progress += gained
        score.gained[:] = gained
        left = simulation.aims.remaining[:, team.members] - STATION_SPACING
        self._advance(*(score.acted & (left < STATION_REACHED)).nonzero())

        ended = score.acted & (score.outcome == Outcome.TIMEOUT)
        got_somewhere = self._progress >= LEAST_PACE * score.time * simulation.bodies.max_speed[:, team.members]
        score.outcome[ended & got_somewhere] = Outcome.SUCCESS
        score.outcome[ended & (self._overlaps > 0)] = Outcome.COLLISION

    def _advance(self, worlds: np.ndarray, robots: np.ndarray) -> None:
        if not len(worlds):
            return
        where = worlds, robots
        turning = self._station[where] == np.where(self._heading[where] > 0, self._last[where], 0)
        self._turns[where] += turning
        self._heading[where] *= np.where(turning, -1, 1)
        self._station[where] += self._heading[where]
        self.simulation.guidance.send(worlds, robots, self._stations[worlds, robots, self._station[where]])

    @property
    def _states(self) -> np.ndarray:
        return self.planner.state.reshape(self._shape)

    def figures(self) -> dict[str, np.ndarray]:
        shares = self._seconds_in / np.maximum(self._seconds_in.sum(axis=0), 1e-9)
        tallies = {"overlaps": self._overlaps, "distance": self._progress, "turns": self._turns}
        return {name: tally.copy() for name, tally in tallies.items()} | dict(
            zip(STATE_NAMES.tolist(), shares, strict=True)
        )

    def states(self) -> np.ndarray:
        states = self.walker_states()
        states[:, : self._shape[1]] = STATE_NAMES[self._states]
        return np.where(self.simulation.bodies.present, states, "")

    def draw(self, draw: ImageDraw, view: Viewport, world: int, overlays: set[str]) -> None:
        simulation = self.simulation
        draw_fields(draw, view, simulation.robots, self.planner.model, world, overlays)
        draw_line(draw, view, simulation.pool.cases[simulation.case[world]].extras["way"].points, PATH, 2)
