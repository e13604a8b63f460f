"""Trains, tunes and scores all that the tables of docs/results.md hold, and writes them into that page.

python -m navgym_training.bench.tables docs/results.md --data DIR
"""

import argparse
import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from navgym.controllers.protocol import split_name
from navgym.files import write_atomically
from navgym_training.bench.measurements import Figures, Measurements, NotMeasured
from navgym_training.bench.table_rows import ABLATIONS, TABLES, Row, Training

MISSING = "-"
HEADING = ["scenario", "controller", "trained on it", "senses", "success", "collisions", "seconds"]
Table = Iterator[list[str]]


def _share(figures: Figures, name: str) -> str:
    interval = figures["intervals"][name]
    return f"{figures[name]:.3f}" + (f" ({interval[0]:.3f}-{interval[1]:.3f})" if interval else "")


def _seconds(figures: Figures) -> str:
    if figures["time"] is None:
        return MISSING
    interval = figures["intervals"]["time"]
    return f"{figures['time']:.2f}" + (f" ±{(interval[1] - interval[0]) / 2:.2f}" if interval else "")


def _cells(figures: Figures, row: Row) -> list[str]:
    own = (f"{name.replace('_', ' ')} {figures[name]:.3g}" for name in row.figures.split() if figures[name] is not None)
    senses = figures["reads"].partition(";")[0]
    return [senses, _share(figures, "success"), f"{figures['collision']:.3f}", "; ".join([_seconds(figures), *own])]


def _scenario(row: Row) -> str:
    how = ", batched" * (row.world == "batched") + ", through the pilot" * bool(row.through)
    return f"`{row.test}`, {row.cases} cases{how}"


def _policy(measured: Measurements, policy: Training | str) -> str:
    if isinstance(policy, str):
        return f"`{policy}`"
    seeds = f"{policy.seeds} seeds of " * (policy.seeds > 1)
    return f"`train {policy.arguments}`, {seeds}{measured.training_seconds(policy):.0f} s"


def _baseline(figures: Figures) -> str:
    name, options = split_name(figures["controller"])
    return f"`{name}-tuned`" if set(options) - {"shield"} else f"`{name}`"


def _lines(measured: Measurements, row: Row) -> Table:
    for policy in row.policies:
        with contextlib.suppress(NotMeasured):
            yield [_policy(measured, policy), row.trained_on, *_cells(measured.of_policy(row, policy), row)]
    with contextlib.suppress(NotMeasured):
        yield from ([_baseline(figures), "", *_cells(figures, row)] for figures in measured.of_baselines(row))


def _comparison(measured: Measurements, rows: Sequence[Row]) -> Table:
    yield HEADING
    for row in rows:
        first, *others = list(_lines(measured, row)) or [[MISSING] * (len(HEADING) - 1)]
        yield [_scenario(row), *first]
        yield from (["", *line] for line in others)


def _ablations(measured: Measurements) -> Table:
    yield ["scenario", "policy", "senses", "success", "collisions", "seconds"]
    for name, row in ABLATIONS:
        policy = str(row.policies[0])
        with contextlib.suppress(NotMeasured):
            scores = measured.scores(row, f"ablated {policy}", {policy: policy}, ablate=True)
            yield [_scenario(row), f"`{policy}`", *_cells(scores[policy], row)]
            yield ["", f"without `{name}`", *_cells(scores[f"{policy} without {name}"], row)]
            yield ["", "with zero weights", *_cells(scores[f"{policy} with zero weights"], row)]


def with_tables(page: str, measured: Measurements) -> str:
    """The page with a table between each `<!-- NAME -->` and the next `<!-- end -->`."""
    tables = {name: _comparison(measured, rows) for name, rows in TABLES.items()} | {"ablations": _ablations(measured)}
    for name, (heading, *rows) in tables.items():
        text = "".join(f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows))
        page = re.sub(rf"(<!-- {name} -->\n).*?(<!-- end -->)", rf"\1\n{text}\n\2", page, flags=re.DOTALL)
    return page


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__.splitlines()[0])
    parser.add_argument("page", type=Path, help="the Markdown file to update")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="real maps and recordings")
    parser.add_argument("--out", type=Path, default=Path("runs/results"), metavar="DIR", help="keeps runs and figures")
    parser.add_argument("--only", default="", metavar="REGEX", help="measure only what matches, and leave out the rest")
    arguments = parser.parse_args(words)
    measured = Measurements(arguments.out, arguments.data, arguments.only)
    write_atomically(arguments.page, with_tables(arguments.page.read_text(encoding="utf-8"), measured))


if __name__ == "__main__":
    main()
