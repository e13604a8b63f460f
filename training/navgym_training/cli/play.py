"""Watch controllers play the same test case side by side."""

import argparse
import csv
import io
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from navgym.envs.common import OUTCOME_NAMES
from navgym.errors import NavgymError, require_positive
from navgym.files import require_writable, write_each
from navgym.options import parse_assignments
from navgym.render.episode import Painter, verdicts
from navgym.render.film import LAST_FRAME_SECONDS, Film, side_by_side
from navgym.render.overlays import body_states, has_overlay
from navgym.render.window import Window
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.simulation import Simulation
from navgym_agents import load_controller
from navgym_agents.policy.networks import ArcScorer, Scorer
from navgym_training.evaluation.results import csv_cell

SIZES = range(160, 2001)
WINDOW_FPS = 30  # at most
COLUMNS = ("controller", "time", "body", "kind", "x", "y", "vx", "vy", "state")


def run(arguments: argparse.Namespace) -> None:
    _check(arguments)
    require_writable([arguments.out, arguments.trajectories])
    pool = CasePool(
        make_scenario(arguments.scenario, **parse_assignments(arguments.settings)).cases("test", [arguments.case])
    )
    players = [Player(name, pool, arguments) for name in arguments.controllers]
    if "scores" in players[0].painter.overlays and not any(player.has_scores for player in players):
        raise NavgymError("Only a scorer, such as general, has scores to overlay.")
    for player in players:
        player.painter.state_colours = players[0].painter.state_colours
    step_seconds = float(pool.dt[0]) / arguments.rate
    picture = b""
    if arguments.out:
        picture = _gif(players, step_seconds) if _is(arguments.out, ".gif") else _png(players)
    elif arguments.trajectories:
        for _ in _steps(players):
            pass
    else:
        _watch(players, step_seconds)
    table = ",".join(COLUMNS) + "\n" + "".join(player.rows.getvalue() for player in players if player.rows)
    write_each({arguments.out: lambda: picture, arguments.trajectories: lambda: table})
    for player in players:
        print(player.summary())
    for path in filter(None, (arguments.out, arguments.trajectories)):
        print(f"Wrote {path}")


def _is(path: str, *suffixes: str) -> bool:
    return Path(path).suffix.lower() in suffixes


def _check(arguments: argparse.Namespace) -> None:
    require_positive("--rate", arguments.rate)
    if not 0.01 <= arguments.rate <= 1000:
        raise NavgymError(f"--rate must be from 0.01 to 1000, not {arguments.rate:g}.")
    if arguments.out and not _is(arguments.out, ".gif", ".png"):
        raise NavgymError(f"--out must name a .gif or .png file, not {arguments.out}.")
    if arguments.trajectories and not _is(arguments.trajectories, ".csv"):
        raise NavgymError(f"--trajectories must name a .csv file, not {arguments.trajectories}.")
    if arguments.size is not None and arguments.size not in SIZES:
        raise NavgymError(f"--size must be from {SIZES[0]} to {SIZES[-1]}, not {arguments.size}.")


class Player:
    """One controller in a pymunk world of its own."""

    def __init__(self, name: str, pool: CasePool, arguments: argparse.Namespace) -> None:
        self.name, self.controller = name, load_controller(name)
        overlays = {overlay.strip() for overlay in arguments.overlay.split(",")} - {""}
        self.painter = Painter(arguments.size or (600 if len(arguments.controllers) == 1 else 400), name, overlays)
        self.simulation = Simulation(pool, 1, "pymunk")
        for overlay in sorted(overlays - {"scores"}):
            if not has_overlay(self.simulation, overlay):
                raise NavgymError(f"The scenario {arguments.scenario} has no {overlay} to overlay; promenade has.")
        self.simulation.use(self.controller)
        self.simulation.reset(np.zeros(1, int), np.zeros(1, int))
        self.rows = io.StringIO() if arguments.trajectories else None
        self._record()

    @property
    def time(self) -> float:
        return float(self.simulation.score.time.max())

    def step(self) -> None:
        if self.simulation.running[0]:
            self.simulation.step(self.simulation.decide())
            self._record()

    @property
    def has_scores(self) -> bool:
        return isinstance(getattr(self.controller, "network", None), Scorer | ArcScorer)

    def paint(self) -> Image.Image:
        team, scores = self.simulation.robots, None
        if "scores" in self.painter.overlays and self.has_scores and team.active[0]:
            scores = self.controller.heading_scores(team.observation[:1])[0]
        return self.painter.paint(self.simulation, scores=scores)

    def summary(self) -> str:
        words = ", ".join(text for text, _ in verdicts(self.simulation.score.outcome[0]))
        return f"{self.name}: {words or 'stopped'} after {self.time:.2f} s"

    def _record(self) -> None:
        self.painter.follow(self.simulation)
        if self.rows is None:
            return
        bodies, robots = self.simulation.bodies, self.simulation.pool.robots
        writer = csv.writer(self.rows, "unix", quoting=csv.QUOTE_MINIMAL)
        states, name, time = self._states(), csv_cell(self.name), round(self.time, 6)
        for body in bodies.present[0].nonzero()[0].tolist():
            motion = (f"{value:.4f}" for value in (*bodies.position[0, body], *bodies.velocity[0, body]))
            writer.writerow([name, time, body, "robot" if body < robots else "walker", *motion, csv_cell(states[body])])

    def _states(self) -> list[str]:
        """The scenario's own states, or else the robots' outcomes so far."""
        simulation = self.simulation
        if has_overlay(simulation, "state"):
            return body_states(simulation, 0)
        return OUTCOME_NAMES[simulation.score.outcome[0]].tolist() + [""] * simulation.pool.walkers


def _steps(players: list[Player]) -> Iterator[int]:
    """Plays to the end, and yields the number of each moment before it."""
    simulation, step = players[0].simulation, 0
    most = round(simulation.score.time_limit[0] / simulation.bodies.dt[0])
    with tqdm(total=most, unit="step", leave=False, delay=5, disable=not sys.stderr.isatty()) as progress:
        while any(player.simulation.running[0] for player in players):
            yield step
            for player in players:
                player.step()
            step += 1
            progress.update()


def _picture(players: list[Player]) -> Image.Image:
    return side_by_side([player.paint() for player in players])


def _gif(players: list[Player], step_seconds: float) -> bytes:
    film = Film(step_seconds)
    for step in _steps(players):
        if film.wants(step):
            film.add(_picture(players))
    film.add(_picture(players))
    return film.gif()


def _png(players: list[Player]) -> bytes:
    for _ in _steps(players):
        pass
    content = io.BytesIO()
    _picture(players).save(content, "PNG", optimize=True)
    return content.getvalue()


def _watch(players: list[Player], step_seconds: float) -> None:
    stride = max(round(1 / (WINDOW_FPS * step_seconds)), 1)
    window = Window(fps=1 / (stride * step_seconds))
    try:
        for step in _steps(players):
            if step % stride == 0:
                window.show(_picture(players))
            if not window.is_open:
                return
        last = _picture(players)
        for _ in range(round(LAST_FRAME_SECONDS * window.fps) + 1):
            window.show(last)
    finally:
        window.close()
