"""The plots of an evaluation, each as its own SVG or PDF."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from navgym_training.evaluation.figures import COMMON
from navgym_training.evaluation.grid import OptionGrid
from navgym_training.evaluation.plot_labels import Label, plot_labels
from navgym_training.evaluation.results import Evaluation
from navgym_training.evaluation.table import shown_pairs

OUTCOME_COLOURS = {"success": "#2f9e63", "collision": "#d9434f", "timeout": "#e9b949"}
STYLE = {
    "text.parse_math": False,  # a dollar in a controller's name is a dollar
    "svg.fonttype": "none",
    "svg.hashsalt": "navgym",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "font.size": 9,
    "figure.constrained_layout.w_pad": 0.12,  # a browser's font may be wider than the one that is measured here
    "axes.spines.top": False,
    "axes.spines.right": False,
}
FILE_WIDTH = 5.5  # inches
LETTERS_PER_INCH, LINE_HEIGHT = 12, 0.16
INTERVAL = "95% interval"
TITLES = {
    "outcomes": "Outcomes",
    "arrivals": "Share that has succeeded",
    "paired-success": "Success, case by case",
    "paired-time": "Seconds where both succeed",
}
NAMES = tuple(TITLES)  # the last two need two controllers
NO_METADATA = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": dict.fromkeys(["Creator", "Producer", "CreationDate"]),
}


def plot_names(controllers: int) -> tuple[str, ...]:
    return NAMES if controllers > 1 else NAMES[:2]


def one_plot(
    evaluation: Evaluation, name: str, file_format: str, controllers: Sequence[str] = (), width: float = FILE_WIDTH
) -> bytes:
    """`controllers` are all those of the command, of which a row of the suite may have only some."""
    own = [method.label for method in evaluation.methods]
    every = plot_labels([*controllers, *own])
    labels = [every[controller] for controller in own]
    drawers: dict[str, Callable[[Axes], float]] = {
        "outcomes": lambda axes: _draw_outcomes(axes, evaluation.summary["results"], labels),
        "arrivals": lambda axes: _draw_arrivals(axes, evaluation, labels, width),
        "paired-success": lambda axes: _draw_differences(axes, evaluation, "success", labels, width),
        "paired-time": lambda axes: _draw_differences(axes, evaluation, "time", labels, width),
    }
    return _drawn(TITLES[name], drawers[name], file_format, width)


def grid_plot(grid: OptionGrid, file_format: str, width: float = FILE_WIDTH) -> bytes:
    return _drawn("Success, with 95% intervals", lambda axes: _draw_grid(axes, grid, width), file_format, width)


def _drawn(title: str, draw: Callable[[Axes], float], file_format: str, width: float) -> bytes:
    file = io.BytesIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        if file_format == "svg":
            warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, with its own fonts
        figure = Figure(layout="constrained")
        figure.suptitle(title, x=0.01, ha="left", fontweight="bold", fontsize=10)
        figure.set_size_inches(width, draw(figure.subplots()))
        figure.savefig(file, format=file_format, metadata=NO_METADATA[file_format])
    return file.getvalue()


# Each of these returns the height that it needs, in inches.


def _draw_outcomes(axes: Axes, results: list[dict[str, Any]], labels: list[Label]) -> float:
    rows, left = np.arange(len(results)), np.zeros(len(results))
    for name, colour in OUTCOME_COLOURS.items():
        shares = np.array([result[name] for result in results])
        axes.barh(rows, shares, 0.6, left, color=colour, label=COMMON[name].heading)
        left += shares
    low, high = np.transpose([result["intervals"]["success"] for result in results])
    axes.hlines(rows, low, high, color="black", label=INTERVAL)
    axes.set(xlim=(0, 1), xlabel="share of robots")
    axes.figure.legend(ncols=2, loc="outside lower right", frameon=False, handlelength=0.8, columnspacing=1)
    return 1.4 + _name_rows(axes, labels)


def _draw_arrivals(axes: Axes, evaluation: Evaluation, labels: list[Label], width: float) -> float:
    methods = evaluation.methods
    every = [np.sort(np.concatenate([run.measures["time"][run.succeeded] for run in each.runs])) for each in methods]
    end, lines = 1.05 * max((times[-1] for times in every if len(times)), default=1.0), []
    for label, times, method in zip(labels, every, methods, strict=True):
        moments = np.linspace(0, end, 400)
        shares = np.searchsorted(times, moments, side="right") / sum(run.present.sum() for run in method.runs)
        lines += axes.step(moments, shares, where="post", color=label.colour, linestyle=label.dashes)
    axes.set(xlim=(0, end), ylim=(0, 1.02), xlabel="seconds")
    return 2.2 + _name_lines(axes, lines, labels, width)


def _draw_grid(axes: Axes, grid: OptionGrid, width: float) -> float:
    values, labels, lines = grid.axis.values, plot_labels(grid.controllers), []
    are_numbers = all(type(value) in (int, float) and math.isfinite(value) for value in values)
    places = np.array(values if are_numbers else range(len(values)), float)
    order = np.argsort(places)
    rows = [{each["controller"]: each for each in grid.evaluations[at].summary["results"]} for at in order]
    for controller, label in labels.items():
        results = [row.get(controller) for row in rows]
        success = [result["success"] if result else math.nan for result in results]
        ends = np.array([result["intervals"]["success"] if result else [math.nan] * 2 for result in results])
        lines += axes.plot(places[order], success, marker="o", markersize=4, color=label.colour, linestyle=label.dashes)
        axes.fill_between(places[order], *ends.T, color=label.colour, alpha=0.15, linewidth=0)
    axes.set_xticks(places, [textwrap.fill(str(value), 14) for value in values])
    axes.set(xlabel=grid.axis.option, ylabel="share of robots")
    return 2.6 + _name_lines(axes, lines, list(labels.values()), width)


def _name_lines(axes: Axes, lines: list[Any], labels: list[Label], width: float) -> float:
    letters = round(LETTERS_PER_INCH * (width - 0.5))
    names = [label.wrapped(letters) for label in labels]
    columns = max(letters // (max(len(label.name) for label in labels) + 4), 1)
    axes.figure.legend(lines, names, ncols=columns, loc="outside lower left", frameon=False)
    return 1.2 * LINE_HEIGHT * sum(name.count("\n") + 1 for name in names) / columns


def _draw_differences(axes: Axes, evaluation: Evaluation, name: str, labels: list[Label], width: float) -> float:
    pairs = shown_pairs(evaluation.summary)
    first, others = labels[pairs[0]["indices"][0]], [labels[pair["indices"][1]] for pair in pairs]
    axes.axvline(0, color="#9aa2b1", linewidth=1, label="no difference")
    axes.plot([], [], "o-", color="#222732", linewidth=2, label=f"mean and {INTERVAL}")
    axes.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderaxespad=0).set_in_layout(False)
    axes.set_title(" ", fontsize=9)  # room for that key, which may be wider than the axes
    for row, (pair, other) in enumerate(zip(pairs, others, strict=True)):
        if pair["intervals"][name]:
            axes.hlines(row, *pair["intervals"][name], color=other.colour, linewidth=2)
        if pair[name] is not None:
            axes.plot(pair[name], row, "o", color=other.colour)
    axes.locator_params("x", nbins=3)
    side = "Right" if name == "success" else "Left"
    words = f"{first.wrapped(round(LETTERS_PER_INCH * (width - 1)))} minus each.\n{side} of 0, it does better."
    axes.figure.supxlabel(words, x=0.99, ha="right", fontsize=9)
    return 1.15 + LINE_HEIGHT * words.count("\n") + _name_rows(axes, others)


def _name_rows(axes: Axes, labels: list[Label]) -> float:
    names = [label.wrapped() for label in labels]
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    return len(names) * (0.15 + LINE_HEIGHT * max(name.count("\n") + 1 for name in names))
