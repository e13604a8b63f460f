"""Recording failed cases, small enough for hundreds of them to fit in one page."""

import base64
import math
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from navgym.body.state import yaw_of
from navgym.render.outlines import DrawnArcs, free_distances
from navgym.sim.options import ScenarioOptions
from navgym.sim.pool import CasePool
from navgym.sim.rollout import Episodes, play
from navgym.sim.score import Outcome
from navgym.sim.simulation import Simulation
from navgym_agents.policy.networks import ArcScorer, Scorer
from navgym_training.evaluation.controller_spec import ControllerSpec
from navgym_training.evaluation.failures import NEVER, FailureWatch, last_steps
from navgym_training.evaluation.level_pictures import level_picture, terrain_in_view

EVEN_FRAMES, LAST_FRAMES = 60, 15  # a track has these spread over its length, and every step just before the failure
LONG_FRAME = 1.0  # seconds; a long episode gets more frames, up to MOST_FRAMES, so that none lasts longer
MOST_FRAMES = 600
MOST_RAYS, SCORE_STEPS = 64, 12
STEPS_ACROSS, TURN_STEPS, RAY_STEPS, SPEED_STEPS = 8000, 1024, 100, 50  # how finely each is kept
ELBOW_ROOM, LEAST_EXTENT = 2.0, 8.0  # metres


def play_and_record(
    pool: CasePool, cases: range, specs: Sequence[ControllerSpec], world: str
) -> tuple[list[Episodes], list[dict[str, Any]]]:
    """Play the pool, and then again to record it, once it is known which cases fail and when."""
    played, failures = [], []
    for spec in specs:
        watch = FailureWatch(pool)
        played.append(play(pool, spec.controller(), world, watch))
        failures.append(watch.failure_steps(played[-1]))
    rows = np.flatnonzero((np.array(failures) < NEVER).any(axis=(0, 2))).tolist()
    if not rows:
        return played, []
    tracks, key_steps = [], {row: _key_steps([failed_at[row] for failed_at in failures]) for row in rows}
    for spec, episodes, failed_at in zip(specs, played, failures, strict=True):
        controller, ends = spec.controller(), last_steps(pool, episodes)
        own = {row: Track(row, float(pool.dt[row]), ends[row], failed_at[row], key_steps[row]) for row in rows}
        recorder = Recorder(own, controller)
        play(pool, controller, world, recorder)
        tracks.append(recorder.tracks)
    return played, [{"case": cases[row], **_replay(pool, row, [each[row] for each in tracks])} for row in rows]


def _key_steps(failures: Sequence[np.ndarray]) -> set[int]:
    """The steps at which the player stops, which every controller's track must hold exactly."""
    each = [np.unique(failed_at[failed_at < NEVER]).tolist()[:MOST_FRAMES] for failed_at in failures]
    return {step for steps in each for step in steps}


class Failure(NamedTuple):
    robot: int
    step: int
    position: np.ndarray
    yaw: float


class Track:
    """One controller's episode, with the fan and the route of the robot that fails first."""

    def __init__(self, row: int, dt: float, ends: np.ndarray, failed_at: np.ndarray, key_steps: set[int]) -> None:
        self.row, self.dt, self.ends, self.failed_at = row, dt, ends, failed_at
        self.robot = int(np.argmin(failed_at))
        last, end = int(ends.max()), int(min(failed_at[self.robot], ends[self.robot]))
        count = min(max(EVEN_FRAMES, math.ceil(last * self.dt / LONG_FRAME)), MOST_FRAMES)
        even = range(0, last, max(math.ceil(last / count), 1))
        self.failure_steps = set(failed_at[failed_at < NEVER].tolist())
        events = [*(step for step in key_steps if step < last), *np.unique(ends).tolist()[:MOST_FRAMES]]
        self.due = {*even, *range(max(end - LAST_FRAMES, 0), end + 1), *events, last}
        self.failures: list[Failure] = []
        self.steps: list[int] = []
        self.frames: list[dict[str, np.ndarray]] = []

    def note(self, simulation: Simulation, step: int, distances: np.ndarray, scores: np.ndarray) -> None:
        bodies, row = simulation.bodies, self.row
        if not self.steps:
            self.route = np.array([bodies.position[row, self.robot], *simulation.guidance.route(row, self.robot)])
        self.outcomes = simulation.score.outcome[row].copy()
        self.steps.append(step)
        present = bodies.present[row].copy()
        present[: len(self.ends)] |= simulation.ended[row]  # one that leaves is still shown where it ended
        frame = {"position": bodies.position[row], "velocity": bodies.velocity[row], "present": present}
        frame["radius"] = bodies.radius[row]
        frame["yaw"] = np.array(
            [_yaw(simulation, row, robot) for robot in range(len(self.ends) if simulation.outlined else 0)]
        )
        frame |= {"heading": bodies.heading[row, self.robot], "waypoint": simulation.aims.waypoint[row, self.robot]}
        self.frames.append(
            {name: np.array(value) for name, value in (frame | {"fan": distances, "scores": scores}).items()}
        )

    def note_failures(self, simulation: Simulation, step: int) -> None:
        bodies, row = simulation.bodies, self.row
        for robot in np.flatnonzero(self.failed_at == step).tolist():
            self.failures.append(Failure(robot, step, bodies.position[row, robot].copy(), _yaw(simulation, row, robot)))

    def series(self, name: str) -> np.ndarray:
        return np.array([frame[name] for frame in self.frames])


class Recorder:
    def __init__(self, tracks: dict[int, Track], controller: Any) -> None:
        self.tracks, self.step, self.controller = tracks, 0, controller

    def __call__(self, simulation: Simulation) -> None:
        team, due = simulation.robots, [track for track in self.tracks.values() if self.step in track.due]
        if due:
            wanted = np.zeros(team.shape, bool)
            for track in due:
                wanted[track.row, track.robot] = simulation.bodies.present[track.row, track.robot]
            kept = team.distances.copy()
            team.distances[:] = 0
            observations, stride = team.observe(wanted).reshape(*team.shape, -1), _ray_stride(team.fan.rays)
            is_scorer = isinstance(getattr(self.controller, "network", None), Scorer | ArcScorer)
            for track in due:
                seen, distances = observations[track.row, track.robot][None], team.distances[track.row, track.robot]
                if team.fan.kind.follows_arcs:
                    distances = free_distances(seen, team.fan.rays, team.fan.range)
                has_scores = is_scorer and self.controller.fan.reads_as(team.fan)
                scores = self.controller.heading_scores(seen)[0] if has_scores else np.zeros(team.fan.rays)
                track.note(simulation, self.step, distances[:, ::stride], scores[::stride])
            team.distances[:] = kept
        for track in self.tracks.values():
            if self.step in track.failure_steps:
                track.note_failures(simulation, self.step)
        self.step += 1


def _yaw(simulation: Simulation, row: int, robot: int) -> float:
    return float(yaw_of(simulation.bodies, row, robot)) if simulation.outlined else 0.0


def _ray_stride(rays: int) -> int:
    return math.ceil(rays / MOST_RAYS)


def _replay(pool: CasePool, row: int, tracks: Sequence[Track]) -> dict[str, Any]:
    """Places are measured from the picture's lower left corner."""
    case, fan = pool.cases[row], pool.scenario.fan
    corner, extent = _framing(pool, row, tracks)
    bounds = [*corner, *(corner + extent)]
    units = {"place": float(extent.max()) / STEPS_ACROSS, "speed": case.scenario.speed / SPEED_STEPS}
    units |= {"turn": math.tau / TURN_STEPS, "ray": fan.range / RAY_STEPS}
    return {
        "extent": extent.tolist(),
        "picture": level_picture(case.level, bounds) if case.level else None,
        "terrain": terrain_in_view(case.level, bounds) if case.level else [],
        "dt": tracks[0].dt,
        "units": units,
        "free_ray": RAY_STEPS,
        "angles": fan.angles[:: _ray_stride(fan.rays)].round(3).tolist(),
        **_robot_shapes(case.scenario),
        "best_score": SCORE_STEPS,
        "goals": (case.goals - corner).round(2).tolist() if case.scenario.ends_at_goal else [],
        "tolerance": case.scenario.goal_tolerance,
        "tracks": [_packed(track, corner, units) for track in tracks],
    }


def _robot_shapes(scenario: ScenarioOptions) -> dict[str, Any]:
    """The corners of a Robot that is not round, and the arcs of one that has an arc fan."""
    robot, fan, shapes = scenario.real_robot, scenario.fan, {}
    if robot is not None and robot.footprint is not None:
        shapes["outline"] = np.round(robot.footprint, 3).tolist()
    if robot is not None and fan.kind.follows_arcs:
        shapes["arcs"] = (
            np.column_stack(DrawnArcs.of(robot, fan.rays, fan.range))[:: _ray_stride(fan.rays)].round(4).tolist()
        )
    return shapes


def _framing(pool: CasePool, row: int, tracks: Sequence[Track]) -> tuple[np.ndarray, np.ndarray]:
    robots = len(pool.cases[row].starts)
    trails = [track.series("position")[:, :robots].reshape(-1, 2) for track in tracks]
    points = np.concatenate([pool.cases[row].goals, *trails, *(track.route for track in tracks)])
    extent = np.maximum(np.ptp(points, axis=0) + 2 * ELBOW_ROOM, LEAST_EXTENT)
    extent = np.maximum(extent, extent.max() * np.array([1.0, 0.5]))  # never tall, since pictures stand side by side
    return (points.min(axis=0) + points.max(axis=0) - extent) / 2, extent


def _packed(track: Track, corner: np.ndarray, units: dict[str, float]) -> dict[str, Any]:
    """Each series becomes whole numbers, kept as changes from frame to frame, which compress well."""
    present, fan = track.series("present"), np.clip(np.round(track.series("fan") / units["ray"]), 0, RAY_STEPS)
    series = {
        "position": (track.series("position") - corner) / units["place"] * present[..., None],
        "velocity": track.series("velocity") / units["speed"],
        "present": present,
        "radius": track.series("radius") / units["place"],
        "heading": track.series("heading") % math.tau / units["turn"],
        "yaw": track.series("yaw") % math.tau / units["turn"],
        "waypoint": (track.series("waypoint") - corner) / units["place"],
        "still": fan[:, 0],
        "scores": track.series("scores") * SCORE_STEPS,
        "moving_less_still": fan[:, -1] - fan[:, 0],
    }
    columns = {name: values.reshape(len(present), -1) for name, values in series.items()}
    numbers = np.round(np.hstack(list(columns.values()))).clip(-16000, 16000)
    changes = np.diff(numbers, axis=0, prepend=0).T.ravel().astype(np.int64)
    unsigned = np.where(changes < 0, -2 * changes - 1, 2 * changes)
    planes = np.concatenate([unsigned & 255, unsigned >> 8]).astype(np.uint8)
    return {
        "robot": track.robot,
        "outcomes": [Outcome(outcome).name.lower() for outcome in track.outcomes],
        "ends": track.ends.tolist(),
        "failures": [
            {"robot": robot, "step": step, "place": (position - corner).round(3).tolist(), "yaw": round(yaw, 3)}
            for robot, step, position, yaw in track.failures
        ],
        "steps": track.steps,
        "route": (track.route - corner).round(2).tolist(),
        "widths": {name: values.shape[1] for name, values in columns.items()},
        "numbers": base64.b64encode(zlib.compress(planes.tobytes(), 9)).decode(),
    }
