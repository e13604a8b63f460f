"""Fits the crowd model to the Juelich corridor runs, and plots speed against density.

python -m navgym_training.juelich speed_by_density.tsv --out juelich.png [--refit]
"""

import argparse
import csv
import io
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from navgym.behaviour import Behaviour, Bots
from navgym.errors import NavgymError
from navgym.files import write_atomically
from navgym.level.level import Level
from navgym_agents.steering import Steering

RADIUS, DT = 0.2, 0.1
SPEED_SPREAD = 0.15  # m/s, the standard deviation of free speeds
WAITING_WIDTH, WAITING_SPACING = 7.0, 0.58  # metres; three people to the square metre
WALL = 0.2  # metres thick
STEADY = (0.15, 0.85)  # measuring lasts from when this share of the people has passed until that share has
HALF_SPAN = 3  # steps on either side from which a speed is taken; the experiment's five frames are 0.31 s
TIME_LIMIT = 300.0
FITTED_ROWS = (2, 4, 6, 8)  # counted from 1
DENSITY_WEIGHT = 0.1  # m/s of error that one person per square metre counts as


class Experiment(NamedTuple):
    name: str
    entrance: float
    corridor: float
    exit: float
    persons: int
    density: float
    speed: float


class Settings(NamedTuple):
    """What is fitted. All else keeps its default."""

    free_speed: float
    time_gap: float
    lane: float
    creep_speed: float
    high_density: float
    critical_density: float
    horizon: float  # RVO's


START = Settings(1.4, 0.6, 0.8, 0.2, 8.0, 5.0, 0.2)  # from a few trials on the fitted rows
STRIDES = Settings(0.05, -0.1, -0.1, 0.05, -2.0, -1.0, 0.1)
FITTED = Settings(1.45, 0.4, 0.8, 0.2, 8.0, 5.0, 0.2)  # what `fit` finds


def read_runs(path: Path) -> list[Experiment]:
    columns = ("entrance_m", "corridor_m", "exit_m", "persons", "density_per_m2", "speed_m_s")
    try:
        lines = [line for line in path.read_text("utf-8-sig").splitlines() if line.strip() and line[0] != "#"]
        rows = [(row["run"], [float(row[name]) for name in columns]) for row in csv.DictReader(lines, delimiter="\t")]
        runs = [
            Experiment(name, a, b, c, int(persons), density, speed) for name, (a, b, c, persons, density, speed) in rows
        ]
    except (OSError, KeyError, TypeError, ValueError, OverflowError) as error:
        raise NavgymError(f"{path} must be a tab-separated table of run, {', '.join(columns)}: {error!r}.") from None
    widths = [width for run in runs for width in (run.entrance, run.corridor, run.exit)]
    if (
        not runs
        or not all(2 * RADIUS < width <= 5 for width in widths)
        or not all(0 < run.persons <= 2000 for run in runs)
    ):
        raise NavgymError(f"{path} must list runs of 1 to 2000 persons, with widths from {2 * RADIUS:g} to 5 m.")
    return runs


def corridor_level(run: Experiment) -> Level:
    """From the top: waiting area, entrance, 4 m of hall, 8 m of corridor, exit. x = 0 is the corridor's middle."""
    depth = run.persons * WAITING_SPACING**2 / (WAITING_WIDTH - 1) + 2
    floors = [
        (WAITING_WIDTH, 8 + WALL, 8 + WALL + depth),
        (run.entrance, 8, 8 + WALL),
        (run.corridor + 2, 4, 8),
        (run.corridor, -4, 4),
        (run.exit, -4 - WALL, -4),
        (run.corridor + 2, -12, -4 - WALL),
    ]
    boxes = [shapely.box(-width / 2, bottom, width / 2, top) for width, bottom, top in floors]
    return Level(shapely.union_all(boxes).simplify(0))


def simulate(run: Experiment, settings: Settings, seed: int = 0) -> tuple[float, float]:
    """The mean density and speed in the 2 m of corridor that follow its middle."""
    rng, across = np.random.default_rng(seed), int(WAITING_WIDTH / WAITING_SPACING) - 1
    row, column = np.divmod(np.arange(run.persons), across)
    starts = np.stack([column - (across - 1) / 2, row + 1], axis=1) * WAITING_SPACING + (0, 8 + WALL)
    goals = np.stack([rng.uniform(-0.5, 0.5, run.persons) * (run.corridor - 2 * RADIUS), np.full(run.persons, -11)], 1)
    speeds = settings.free_speed + SPEED_SPREAD * rng.normal(size=run.persons).clip(-2.5, 2.5)
    model = {name: getattr(settings, name) for name in Settings._fields[1:-1]}
    steering = Steering(
        horizon=settings.horizon, wall_horizon=DT, margin=0, wall_margin=0, samples=64, obstacle_weight=1
    )
    controller = Behaviour(steering, **model)
    starts += rng.uniform(-0.07, 0.07, starts.shape)
    bots = Bots(starts, goals, controller, level=corridor_level(run), radius=RADIUS, max_speed=speeds, dt=DT)

    track = [bots.positions]
    while (track[-1][:, 1] < -1).mean() < STEADY[1] and bots.time < TIME_LIMIT:
        bots.step()
        track.append(bots.positions)
        bots.retire(track[-1][:, 1] < -6.5)
    places = np.array(track)
    speed = np.linalg.norm(places[2 * HALF_SPAN :] - places[: -2 * HALF_SPAN], axis=2) / (2 * HALF_SPAN * DT)
    y = places[HALF_SPAN:-HALF_SPAN, :, 1]
    steady = (y < -1).mean(axis=1) >= STEADY[0]
    inside = ((y > -2) & (y < 0))[steady]
    if not inside.any():
        return math.nan, math.nan
    return float(inside.sum(axis=1).mean() / (2 * run.corridor)), float(speed[steady][inside].mean())


def misfit(runs: Sequence[Experiment], settings: Settings) -> float:
    """The root mean square of the errors in speed and, weighted, in density."""
    errors = np.array([simulate(run, settings) for run in runs]) - [(run.density, run.speed) for run in runs]
    return float(np.nan_to_num(np.sqrt(((errors * (DENSITY_WEIGHT, 1)) ** 2).sum(axis=1).mean()), nan=math.inf))


def fit(runs: Sequence[Experiment]) -> Settings:
    """One pass over the settings: each moves by its stride for as long as that helps on the fitted rows."""
    fitted = [runs[row - 1] for row in FITTED_ROWS]
    best, least = START, misfit(fitted, START)
    for name, stride in STRIDES._asdict().items():
        while (value := round(getattr(best, name) + stride, 6)) > abs(stride):
            error = misfit(fitted, best._replace(**{name: value}))
            print(f"{name} = {value:g}: misfit {error:.3f} against {least:.3f}", flush=True)
            if error >= least:
                break
            best, least = best._replace(**{name: value}), error
    return best


def plot(runs: Sequence[Experiment], simulated: np.ndarray, path: Path) -> None:
    from matplotlib.figure import Figure

    measured = np.array([(run.density, run.speed) for run in runs])
    fitted = np.isin(np.arange(1, len(runs) + 1), FITTED_ROWS)
    figure = Figure(figsize=(6.4, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    for row, (real, ours) in enumerate(zip(measured, simulated, strict=True), 1):
        axes.plot(*np.stack([real, ours]).T, color="0.75", linewidth=0.8, zorder=1)
        axes.annotate(str(row), real, xytext=(2, 6), textcoords="offset points", fontsize=8)
    axes.scatter(
        measured[:, 0], measured[:, 1], color="0.15", marker="s", s=25, label="measured (Forschungszentrum Jülich)"
    )
    axes.scatter(*simulated[fitted].T, facecolor="white", edgecolor="tab:blue", label="simulated, fitted rows")
    axes.scatter(*simulated[~fitted].T, color="tab:blue", label="simulated, other rows")
    axes.set(xlabel="density (people / m²)", ylabel="mean speed (m/s)", xlim=(0, None), ylim=(0, 1.6))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    write_atomically(path, picture.getvalue())


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m navgym_training.juelich", description=__doc__.splitlines()[0])
    parser.add_argument("table", type=Path, help="the measured runs")
    parser.add_argument("--out", type=Path, help="a PNG of speed against density")
    parser.add_argument("--refit", action="store_true", help="search for the settings again")
    parser.add_argument("--seeds", type=int, default=3, choices=range(1, 101), metavar="N", help="runs to average")
    options = parser.parse_args(arguments)
    try:
        runs = read_runs(options.table)
        if options.refit and len(runs) < max(FITTED_ROWS):
            raise NavgymError(f"The fit uses rows {FITTED_ROWS}, but {options.table} has only {len(runs)}.")
        settings = fit(runs) if options.refit else FITTED
        simulated = np.mean([[simulate(run, settings, seed) for run in runs] for seed in range(options.seeds)], axis=0)
        print(settings, "row  density: measured simulated  speed: measured simulated  error", sep="\n")
        for row, (run, (density, speed)) in enumerate(zip(runs, simulated, strict=True), 1):
            figures = f"{run.density:17.2f} {density:9.2f} {run.speed:16.2f} {speed:9.2f} {speed - run.speed:+6.2f}"
            print(f"{row:3}  {figures}{'  fitted' * (row in FITTED_ROWS)}")
        if options.out:
            plot(runs, simulated, options.out)
    except NavgymError as error:
        print(error, file=sys.stderr)
        return 2
    return 0
