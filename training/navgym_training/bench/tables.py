"""Trains, tunes and scores all that the tables of docs/results.md hold, and writes them into that page.

python -m navgym_training.bench.tables docs/results.md --data DIR
"""

import argparse
import contextlib
import json
import re
import subprocess
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from navgym.files import write_atomically
from navgym.options import parse_assignments
from navgym.pipeline import bare
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym.sim.scenario import Scenario
from navgym.sim.score import Outcome
from navgym_agents import load_controller
from navgym_agents.baselines.tuned import Tuned
from navgym_agents.baselines.tuning import spelt_out, tune
from navgym_training.bench.table_rows import (
    ABLATIONS,
    ALWAYS_TRIED,
    BENCHMARKS,
    COMPARISONS,
    FILES,
    FULLY_TUNED,
    MOVING_OBSTACLES,
    NETWORKS,
    PILOTS,
    ROBOT_CIRCLE,
    ROBOT_RIVALS,
    STRONGEST,
    TRAINED,
    TUNED,
    Row,
)
from navgym_training.evaluation.scoring import evaluate
from navgym_training.learning.recipe import load_recipe

MISSING = "-"
BRIEF_EFFORT = 0.12
Figures = dict[str, Any]


class NotMeasured(Exception):
    """A figure is not in the folder, and --only leaves it out."""


class Results:
    """Each figure is measured once and kept in `folder`, so that an interrupted command goes on where it stopped."""

    def __init__(self, folder: Path, data: Path, only: str) -> None:
        self.folder, self.data, self.only = folder, data, only

    def training_seconds(self, arguments: str) -> float:
        def train() -> float:
            began = time.perf_counter()
            command = [sys.executable, "-m", "navgym_training", "train", *arguments.split()]
            subprocess.run([*command, "--out", self._path(f"run {arguments}")], check=True)
            return time.perf_counter() - began

        return self._kept(f"train {arguments}", train)

    def of_training(self, row: Row, arguments: str) -> Figures:
        self.training_seconds(arguments)
        return self._kept(f"trained {arguments} on {row.test}", lambda: self._play(row, self._path(f"run {arguments}")))

    def of(self, row: Row, controller: str, world: str | None = None) -> Figures:
        world = world or row.world
        name, _, options = controller.partition(":")
        name += f" {zlib.crc32(options.encode()):x}" * bool(options)  # they are too long for a file's name
        return self._kept(f"{name} on {row.test} in {world}", lambda: self._play(row, controller, world))

    def evaluated(self, row: Row, controller: str, ablate: bool = False) -> dict[str, Figures]:
        """The rows that `navgym eval` prints, by their labels."""

        def play_all() -> dict[str, Figures]:
            sample: dict[str, Any] = {"episodes": row.cases, "world": row.world, "through": row.through}
            summary = evaluate(_scenario(row.test, self.data), [controller], ablate=ablate, **sample).summary
            return {result["controller"]: result for result in summary["results"]}

        how = f" through {row.through}" * bool(row.through) + " ablated" * ablate
        return self._kept(f"eval {controller} on {row.test}{how}", play_all)

    def strongest(self, row: Row) -> tuple[str, str]:
        """The name of the baseline that does best on the row's own cases, and the controller to play.

        Among all of TUNED, each has a brief search and the best a full one, unless the row is in FULLY_TUNED.
        """

        def merit(entry: tuple[str, str]) -> tuple[float, float]:
            figures = self.of(row, entry[1], row.world if row.test in BENCHMARKS else "batched")
            return figures["success"], -(figures["time"] or np.inf)

        if row.test in FULLY_TUNED:
            return max(((name, name) for name in TUNED), key=merit)
        best = max(((name, self._briefly_tuned(row, name)) for name in TUNED), key=merit)
        return max(*((name, name) for name in (best[0], *ALWAYS_TRIED)), best, key=merit)

    def _briefly_tuned(self, row: Row, name: str) -> str:
        method, words = name.removesuffix("-tuned"), " ".join(word for word in row.test.split() if word not in FILES)

        def search() -> str:
            return spelt_out(method, tune(method, _scenario(row.test, self.data), BRIEF_EFFORT))

        return self._kept(f"brief search of {method} on {words}", search)

    def _path(self, name: str) -> Path:
        return self.folder / re.sub(r"[^\w=.]+", "-", name)

    def _kept(self, name: str, work: Callable[[], Any]) -> Any:
        path = self._path(f"{name}.json")
        if not path.exists():
            if not re.search(self.only, name):
                raise NotMeasured
            print(name, file=sys.stderr)
            write_atomically(path, json.dumps(work()))
        return json.loads(path.read_text())

    def _play(self, row: Row, controller: Any, world: str = "pymunk") -> Figures:
        pool, controller = _test_cases(row.test, row.cases, self.data), load_controller(controller)
        tuned = bare(controller)
        settings = tuned.spelt_out_for(_scenario(row.test, self.data)) if isinstance(tuned, Tuned) else None
        episodes = play(pool, controller, world)
        crashed = np.isin(episodes.outcome, (Outcome.COLLISION, Outcome.HAZARD, Outcome.FALL))
        figures: Figures = {"success": episodes.success, "collision": crashed.mean(), "settings": settings}
        for name, values in episodes.measures.items():
            counted = np.isfinite(values) & (episodes.succeeded if name in ("time", "acceleration") else True)
            figures[name] = float(values[counted].mean()) if counted.any() else None
        return figures | {"episode_success": episodes.succeeded.all(axis=1).mean(), "each": episodes.succeeded.tolist()}


@lru_cache(maxsize=1)
def _test_cases(test: str, count: int, data: Path) -> CasePool:
    return CasePool(_scenario(test, data).cases("test", range(count)))


@lru_cache(maxsize=1)
def _scenario(test: str, data: Path) -> Scenario:
    name, *words = test.split()
    options = parse_assignments(FILES[word].replace("=", f"={data}/") if word in FILES else word for word in words)
    return make_scenario(name, **options)


def _or_missing(text: Callable[[], str]) -> str:
    with contextlib.suppress(NotMeasured):
        return text()
    return MISSING


def _cell(figures: Figures, row: Row) -> str:
    seconds = MISSING if figures["time"] is None else f"{figures['time']:.2f}"
    standing = f" ({figures['standing_collision']:.3f} standing)" * (figures["standing_collision"] >= 0.0005)
    known = (name for name in row.figures.split() if figures.get(name) is not None)
    own = "".join(f"; {name.replace('_', ' ')} {figures[name]:.{3 if figures[name] <= 1 else 2}f}" for name in known)
    return f"{figures['success']:.3f} / {figures['collision']:.3f} / {seconds}{standing}{own}"


def _played(results: Results, row: Row, controller: str) -> str:
    def strongest() -> str:
        name, settings = results.strongest(row)
        return f"`{name}` {_cell(results.of(row, settings), row)}"

    if controller == STRONGEST:
        return _or_missing(strongest) if row.has_baseline else "none applies"
    return _or_missing(lambda: _cell(results.of(row, controller), row))


def _trained(results: Results, row: Row, arguments: str) -> list[str]:
    seconds = _or_missing(lambda: f"{results.training_seconds(arguments):.0f} s")
    return [seconds, _or_missing(lambda: _cell(results.of_training(row, arguments), row))]


def _rivals(results: Results, row: Row) -> list[str]:
    return [_played(results, row, controller) for controller in (STRONGEST, "straight")]


def _benchmark(results: Results, name: str) -> Iterator[list[str]]:
    row, trainings, controllers = BENCHMARKS[name]
    yield ["controller", "training", "result"]
    yield from ([f"`navgym train {arguments}`", *_trained(results, row, arguments)] for arguments in trainings)
    yield from ([f"`{controller}`", "", _played(results, row, controller)] for controller in controllers)


def _specialists(results: Results) -> Iterator[list[str]]:
    yield ["`navgym train`", "scored on", "cases", "training", "learned", STRONGEST, "`straight`"]
    for row in TRAINED:
        names = [f"`{row.training}`", f"`{row.test}`", str(row.cases)]
        yield [*names, *_trained(results, row, row.training), *_rivals(results, row)]


def _networks(results: Results) -> Iterator[list[str]]:
    yield ["scenario", "cases", "training", "scorer", "training", "MLP"]
    for row in NETWORKS:
        own, cells = load_recipe(row.training.split()[0]).learner.network, [f"`{row.test}`", str(row.cases)]
        for network in ("scorer", "mlp"):
            cells += _trained(results, row, row.training + f" --set learner.network={network}" * (network != own))
        yield cells


def _robot_circle(results: Results) -> Iterator[list[str]]:
    yield ["scenario", "training", "learned", STRONGEST]
    for row in ROBOT_CIRCLE:
        yield [f"`{row.test}`", *_trained(results, row, row.training), _played(results, row, STRONGEST)]


def _names(row: Row) -> list[str]:
    how = ", batched" * (row.world == "batched") + ", through the pilot" * bool(row.through)
    return [f"`{row.test}`", f"{row.cases}{how}"]


def _comparison(results: Results, name: str) -> Iterator[list[str]]:
    rows, controllers = COMPARISONS[name]
    yield ["scenario", "cases", *(each if each == STRONGEST else f"`{each}`" for each in controllers)]
    yield from ([*_names(row), *(_played(results, row, each) for each in controllers)] for row in rows)


def _evaluated(results: Results, row: Row, controller: str, ablation: str | None = None) -> str:
    """`ablation` is what follows the controller's name in a row of `--ablate`."""
    label = controller + (ablation or "")
    return _or_missing(lambda: _cell(results.evaluated(row, controller, ablation is not None)[label], row))


def _pilots(results: Results) -> Iterator[list[str]]:
    yield ["scenario", "cases", "controller", "plain", "through the pilot"]
    for row, *controllers in PILOTS:
        for controller in controllers:
            cells = (_evaluated(results, each, controller) for each in (row, row._replace(through="pilot")))
            yield [*_names(row), f"`{controller}`", *cells]


def _ablations(results: Results) -> Iterator[list[str]]:
    yield ["filter", "scenario", "cases", "policy", "with it", "without it", "with it, and weights of zero"]
    for name, row, policy in ABLATIONS:
        cells = (_evaluated(results, row, policy, each) for each in ("", f" without {name}", " with zero weights"))
        yield [f"`{name}`", *_names(row), f"`{policy}`", *cells]


def _moving_obstacles(results: Results) -> Iterator[list[str]]:
    yield ["controller", "result"]
    for suffix in ("", " with zero weights"):
        yield [f"`general-robot`{suffix}", _evaluated(results, MOVING_OBSTACLES, "general-robot", suffix)]
    yield from ([f"`{rival}`", _played(results, MOVING_OBSTACLES, rival)] for rival in ROBOT_RIVALS)


def with_tables(page: str, results: Results) -> str:
    """The page with a table between each `<!-- NAME -->` and the next `<!-- end -->`."""
    tables = {name: _benchmark(results, name) for name in BENCHMARKS}
    tables |= {"trained": _specialists(results), "networks": _networks(results), "robot-circle": _robot_circle(results)}
    tables |= {"pilots": _pilots(results), "ablations": _ablations(results)}
    tables |= {"moving-obstacles": _moving_obstacles(results)}
    tables |= {name: _comparison(results, name) for name in COMPARISONS}
    for name, table in tables.items():
        heading, *rows = table
        text = "".join(f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows))
        page = re.sub(rf"(<!-- {name} -->\n).*?(<!-- end -->)", rf"\1\n{text}\n\2", page, flags=re.DOTALL)
    return page


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__.splitlines()[0])
    parser.add_argument("page", type=Path, help="the Markdown file to update")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="real maps and recordings")
    parser.add_argument("--out", type=Path, default=Path("runs/results"), metavar="DIR", help="keeps runs and figures")
    parser.add_argument("--only", default="", metavar="REGEX", help="measure only what matches; the rest is a dash")
    arguments = parser.parse_args(words)
    results = Results(arguments.out, arguments.data, arguments.only)
    write_atomically(arguments.page, with_tables(arguments.page.read_text(encoding="utf-8"), results))


if __name__ == "__main__":
    main()
