"""The BARN benchmark (Perille, Truong, Xiao and Stone 2020). Without `robot`, a disc stands for the Jackal."""

import re
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from navgym.errors import NavgymError, NoPath
from navgym.files import letter_case_hint, note_input
from navgym.level.formats import load_level
from navgym.level.formats.barn import read_reference_path
from navgym.level.generators import clutter
from navgym.level.level import Level
from navgym.navmesh.fallback import cached_mesh
from navgym.sim.case import Case, Draw
from navgym.sim.placing import ROUNDS
from navgym.sim.scenario import Scenario
from navgym.sim.score import Outcome
from navgym.sim.state import SimulationState
from navgym.sim.task import Task

START, HEADING, GOAL = (-2.25, 3.0), 1.57, (-2.25, 13.0)
SCORING_SPEED = 2.0
ROBOT_MARGIN = 0.155  # outer radii on either side in a generated lane; BARN's worlds leave a Jackal this much


class Barn(Scenario):
    """Drive through a lane of dense clutter: BARN's worlds (data=DIR), or without them generated ones."""

    data: str | None = None
    drive: str = "differential"
    radius: float = 0.267
    speed: float = 2.0
    acceleration: float = 4.0
    guide: str = "navmesh"
    goal_tolerance: float = 1.0
    time_limit: float | None = 100.0
    has_terrain = False

    @cached_property
    def files(self) -> list[Path]:
        if self.data is None:
            return []
        files = [path for path in Path(self.data).glob("*") if re.fullmatch(r"world_\d+\.world", path.name.lower())]
        if not files:
            hint = letter_case_hint(self.data)
            raise NavgymError(
                f"There are no world_N.world files in {self.data}; data= names BARN's folder of them.{hint}"
            )
        for path in (*files, *Path(self.data).glob("path_files/*.npy")):  # each is read only when its case is drawn
            note_input(path)
        return sorted(files, key=_number)

    @property
    def case_count(self) -> int:
        return len(self.files) or self.test_cases

    def case(self, draw: Draw) -> Case:
        if self.files:
            level, reference = _read_world(self.files[draw.index % len(self.files)])
            shortest = self.mesh(level).path(START, GOAL).length
        else:
            level, shortest = self._passable_lane(draw.rng)
            reference = shortest
        extras = {"optimal_time": reference / SCORING_SPEED}
        return Case(level=level, starts=START, goals=GOAL, headings=HEADING, shortest=shortest, extras=extras)

    def task(self, simulation: SimulationState) -> Task:
        return BarnScore(simulation)

    def _passable_lane(self, rng: np.random.Generator) -> tuple[Level, float]:
        margin = ROBOT_MARGIN * self.radius if self.robot else 0.0
        for _ in range(ROUNDS):
            level = clutter(rng)
            try:
                return level, cached_mesh(level, self.body, margin).path(START, GOAL).length
            except NoPath:
                continue
        raise NavgymError(f"A body of radius {self.radius:g} m passes none of {ROUNDS} generated lanes.")


class BarnScore(Task):
    def figures(self) -> dict[str, np.ndarray]:
        simulation, score = self.simulation, self.simulation.score
        optimal = np.array([[simulation.pool.cases[case].extras["optimal_time"]] for case in simulation.case.tolist()])
        return {"score": (score.outcome == Outcome.SUCCESS) * optimal / np.clip(score.time, 2 * optimal, 8 * optimal)}


def _number(path: Path) -> int:
    return int(path.stem.split("_")[1])


@lru_cache(maxsize=64)
def _read_world(path: Path) -> tuple[Level, float]:
    """The level, and the length of the benchmark's reference path."""
    points = read_reference_path(path.parent / "path_files" / f"path_{_number(path)}.npy")
    return load_level(path), float(np.hypot(*np.diff([START, *points, GOAL], axis=0).T).sum())
