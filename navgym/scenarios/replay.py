"""The robot among recorded pedestrians, who never react to it."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from navgym.errors import NavgymError, require_positive
from navgym.level.formats.tracks import INTERVAL, Tracks, read_tracks
from navgym.sim.case import Case, Draw, Walkers
from navgym.sim.options import WALKER_OPTIONS, Ignored
from navgym.sim.scenario import Scenario
from navgym.sim.state import SimulationState
from navgym.sim.task import Task

PERSON_RADIUS = 0.2
LEAST_IN_VIEW = 5
LEAST_HALF_CROSSING = 2.0  # metres


class Replay(Scenario):
    """Cross the middle of a recording of real people (data=FILE), or without one of made-up passers-by."""

    data: str | None = None
    rate: float | None = None  # the recording's frames a second; by default its own clock

    test_cases = 200
    has_walls = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rate is not None:
            require_positive("rate", self.rate)

    @property
    def notes(self) -> tuple[str, ...]:
        return (self.recording.clock,) if self.recording else ()

    @cached_property
    def recording(self) -> Tracks | None:
        return None if self.data is None else read_tracks(self.data, self.rate)

    def ignored(self) -> Iterator[Ignored]:
        yield from super().ignored()
        yield Ignored(("walkers", *WALKER_OPTIONS), "its people walk as they were recorded; try dense-crossing")
        if self.data is None:
            yield Ignored(("rate",), "that describes a recording; give data=FILE too")

    def case(self, draw: Draw) -> Case:
        positions, interval, _ = self.recording or passers_by(draw.rng)
        seen = ~np.isnan(positions[:, :, 0])
        busy = np.flatnonzero(seen.sum(axis=1) >= LEAST_IN_VIEW)
        if not len(busy):
            raise NavgymError(f"{self.data} never has {LEAST_IN_VIEW} people in view at once.")
        moment, angle = draw.rng.choice(busy), draw.rng.uniform(0, math.tau)
        across, points = np.array([math.cos(angle), math.sin(angle)]), positions[seen]
        middle = np.percentile(points, [5, 95], axis=0).mean(axis=0)
        half = max(float(np.ptp(np.percentile(points @ across, [5, 95]))) / 2, LEAST_HALF_CROSSING)

        seconds = self.time_limit or 10 + 6 * half / self.speed
        window = slice(moment, moment + math.ceil((seconds + self.dt) / interval) + 2)
        tracks = positions[window][:, seen[window].any(axis=0)]
        nowhere = np.zeros((tracks.shape[1], 2))
        people = Walkers(starts=nowhere, tours=nowhere[:, None], speeds=np.ones(len(nowhere)), radius=PERSON_RADIUS)
        extras = {"tracks": tracks, "interval": interval}
        return Case(starts=middle - half * across, goals=middle + half * across, walkers=people, extras=extras)

    def task(self, simulation: SimulationState) -> Task:
        return Playback(simulation)


def passers_by(rng: np.random.Generator, seconds: float = 60.0) -> Tracks:
    """People who stroll both ways along a 14 x 8 m pavement on gently bending lines, alone or in pairs."""
    count, samples = int(rng.integers(35, 70)), int(seconds / INTERVAL)
    way = rng.choice([-1.0, 1.0], count)
    begin, speed = rng.uniform(-12, seconds, count), rng.normal(1.2, 0.3, count).clip(0.3)
    side = rng.uniform(-4, 4, count)
    partners = np.flatnonzero(rng.random(count - 1) < 0.25)
    way[partners + 1], begin[partners + 1], speed[partners + 1] = way[partners], begin[partners], speed[partners]
    side[partners + 1] = side[partners] + 0.7
    along = (np.arange(samples)[:, None] * INTERVAL - begin) * speed - 7
    sway = rng.normal(0, 0.1, count) * along + rng.normal(0, 0.4, count) * np.sin(along / 2 + rng.uniform(0, 7, count))
    positions = np.stack([along * way, side + sway], axis=2) + rng.normal(0, 0.02, (samples, count, 2))
    positions[np.abs(along) > 7] = np.nan
    return Tracks(positions)


class Playback(Task):
    """Moves people in straight lines between samples. One who appears on the robot counts only once clear of it."""

    def __init__(self, simulation: SimulationState) -> None:
        super().__init__(simulation)
        each = [case.extras["tracks"] for case in simulation.pool.cases]
        self.tracks = np.full((len(each), max(map(len, each)) + 2, simulation.pool.walkers, 2), np.nan, np.float32)
        self.origins = np.array([case.starts[0] for case in simulation.pool.cases])  # so that float32 is enough
        for padded, tracks, origin in zip(self.tracks, each, self.origins, strict=True):
            padded[: len(tracks), : tracks.shape[1]] = tracks - origin
        self.intervals = np.array([case.extras.get("interval", INTERVAL) for case in simulation.pool.cases])
        self.people = simulation.walkers.members

    def reset(self, worlds: np.ndarray) -> None:
        bodies = self.simulation.bodies
        bodies.present[worlds, self.people] = bodies.active[worlds, self.people] = False
        self._admit(worlds)

    def drive_walkers(self) -> None:
        simulation, bodies = self.simulation, self.simulation.bodies
        worlds = np.flatnonzero(simulation.running)
        velocity = self._velocities(worlds)
        staying = bodies.present[worlds, self.people] & ~np.isnan(velocity[:, :, 0])
        bodies.present[worlds, self.people] = bodies.active[worlds, self.people] = staying
        bodies.velocity[worlds, self.people] = np.nan_to_num(velocity)

    def judge(self) -> None:
        self._admit(np.flatnonzero(self.simulation.running))

    def _admit(self, worlds: np.ndarray) -> None:
        bodies, where = self.simulation.bodies, self._positions(worlds, 0.0)
        reach = bodies.radius[worlds, :1] + PERSON_RADIUS
        clear = np.linalg.norm(where - bodies.position[worlds, :1], axis=2) > reach
        rows, people = (clear & ~bodies.present[worlds, self.people]).nonzero()
        slots = (worlds[rows], people + self.people.start)
        bodies.position[slots], bodies.present[slots] = where[rows, people], True
        bodies.velocity[slots] = np.nan_to_num(self._velocities(worlds)[rows, people])

    def _velocities(self, worlds: np.ndarray) -> np.ndarray:
        change = self._positions(worlds, 1.0) - self._positions(worlds, 0.0)
        return change / self.simulation.bodies.dt[worlds, None, None]

    def _positions(self, worlds: np.ndarray, steps_ahead: float) -> np.ndarray:
        simulation, cases = self.simulation, self.simulation.case[worlds]
        seconds = simulation.score.time[worlds, 0] + steps_ahead * simulation.bodies.dt[worlds]
        samples = seconds / self.intervals[cases]
        before, after = (
            np.minimum(index.astype(int), self.tracks.shape[1] - 1) for index in (samples + 1e-6, samples + 1 - 1e-6)
        )
        earlier, later = self.tracks[cases, before], self.tracks[cases, after]
        return earlier + (later - earlier) * (samples - before)[:, None, None] + self.origins[cases, None]
