"""A saved result as tables for people to read."""

import textwrap
from collections.abc import Sequence
from typing import Any

from navgym_training.evaluation.figures import OWN, PARTS_OF_COLLISION, FigureColumn, describe

Rows = list[list[str]]

MISSING = "-"
SIGNIFICANCE = 0.05
LEGEND = (
    "Brackets are 95% intervals. Time, path, closest approach and acceleration are means over the successful "
    "robots; a decision's cost includes sensing."
)
RESULT_TEXT, PAIRED_TEXT = (0, 1), (0, 3)  # the columns that hold text, which may be the user's
OVERVIEW_LEGEND = (
    "Each cell is success, collision, and mean seconds over the successful robots.\n"
    "A lone dash is a controller made for another body or fan."
)


def result_table(summary: dict[str, Any]) -> str:
    parts = [title(summary), aligned(result_rows(summary), RESULT_TEXT)]
    if len(summary["results"]) > 1:
        parts.append(aligned(paired_rows(summary), PAIRED_TEXT))
    return "\n\n".join([*parts, "\n".join([*map(printable, notes(summary)), textwrap.fill(legend([summary]), 110)])])


def legend(summaries: Sequence[dict[str, Any]]) -> str:
    explained = {
        column: None
        for summary in summaries
        for name, column in columns(summary).items()
        if name in PARTS_OF_COLLISION or name in OWN.get(summary["scenario"], ())
    }
    return LEGEND + "".join(f' "{column.heading}" is {column.meaning}.' for column in explained)


def columns(summary: dict[str, Any]) -> dict[str, FigureColumn]:
    """The figures that the table shows, in its order."""
    parts = [name for name in PARTS_OF_COLLISION if any(result.get(name) for result in summary["results"])]
    names = ["success", "collision", *parts, "timeout", *["episode_success"] * (summary["robots"] > 1), "time"]
    names += [*summary["own_figures"], "path_length", "closest_approach", "acceleration", "decision_time"]
    return {name: describe(summary["scenario"], name) for name in names}


def title(summary: dict[str, Any]) -> str:
    first = f" from case {summary['first_case']}" if summary["first_case"] else ""
    robots = f" of {summary['robots']} robots" if summary["robots"] > 1 else ""
    cases = f"{summary['episodes']} {summary['split']} case{'s' * (summary['episodes'] != 1)}"
    played = f"{summary['world']} world" + (", through the pilot" if summary.get("through") else "")
    return f"{summary['scenario']}{options_text(summary['options'])}: {cases}{robots}{first}, {played}"


def options_text(options: dict[str, Any]) -> str:
    return f" ({', '.join(f'{name}={value}' for name, value in options.items())})" if options else ""


def result_rows(summary: dict[str, Any], every_interval: bool = False) -> Rows:
    """A heading, and a row per controller."""
    *measured, (_, decision) = columns(summary).items()
    rows = [["controller", "reads", *(column.title for _, column in measured), decision.title]]
    for result in summary["results"]:
        figures = [
            figure(result, name, column.style, every_interval or name in ("success", "time"))
            for name, column in measured
        ]
        cost = MISSING if result["decision_time"] is None else f"{result['decision_time'] * 1e6:{decision.style}}"
        rows.append([result["controller"], result["reads"], *figures, cost])
    return rows


def shown_pairs(summary: dict[str, Any]) -> list[dict[str, Any]]:
    """The user's first controller, or else the first learned one, or else the first, against each of the others."""
    ranks = [0 if result.get("own") else 1 if result["learned"] else 2 for result in summary["results"]]
    chosen = ranks.index(min(ranks))
    return [pair for pair in summary["paired"] if pair["indices"][0] == chosen]


def paired_rows(summary: dict[str, Any]) -> Rows:
    pairs = shown_pairs(summary)
    rows = [
        [pair["minus"], figure(pair, "success", "+.3f"), figure(pair, "time", "+.2f"), verdict(pair)] for pair in pairs
    ]
    return [[f"{pairs[0]['controller']} minus", "success", "time s, where both succeed", "verdict"], *rows]


def verdict(pair: dict[str, Any]) -> str:
    """The winner, if there is a clear one: by success, then by collisions, then by time."""
    if _is_clear(pair, "success"):
        return f"{pair['controller' if pair['success'] > 0 else 'minus']} succeeds more often"
    if _is_clear(pair, "collision"):
        return f"{pair['controller' if pair['collision'] < 0 else 'minus']} collides less often"
    if not _is_clear(pair, "time"):
        return "no clear difference"
    faster = pair["controller" if pair["time"] < 0 else "minus"]
    if pair["collision"] * pair["time"] < -1e-12:
        return f"no winner: {faster} takes less time, but collides more often"
    return f"{faster} is faster"


def _is_clear(pair: dict[str, Any], name: str) -> bool:
    """A difference must be neither the luck of the cases, nor that of the seeds."""
    if pair[name] is None or pair["p_values"][name] >= SIGNIFICANCE:
        return False
    return not pair["across_seeds"] or min(pair["intervals"][name]) > 0 or max(pair["intervals"][name]) < 0


def notes(summary: dict[str, Any]) -> list[str]:
    phrases = {
        "settings": "is",
        "fan": "senses with its own fan:",
        "observation": "observes",
        "outside_training": "is scored outside its training:",
    }
    results = [result for result in summary["results"] if not result["ablation"]]
    seeds = [
        f"{result['controller']} is the mean of {len(result['runs'])} runs, and its intervals are across them"
        for result in results
        if "runs" in result
    ]
    filters = [
        f"{result['controller']} has the filters: {', '.join(result['filters'])}"
        for result in results
        if result["filters"]
    ]
    others = [
        f"{result['controller']} {phrase} {result[key]}"
        for result in results
        for key, phrase in phrases.items()
        if result[key] not in (None, "fan")
    ]
    return [*summary["notes"], *seeds, *filters, *others]


def figure(result: dict[str, Any], name: str, style: str, with_interval: bool = True) -> str:
    if result.get(name) is None:
        return MISSING
    interval = result["intervals"][name] if with_interval else None
    return f"{result[name]:{style}}" + (f" [{interval[0]:{style}}, {interval[1]:{style}}]" if interval else "")


def aligned(rows: Sequence[Sequence[str]], text_columns: int | Sequence[int] = 1) -> str:
    """Rows under a ruled heading, with figures to the right. The text is in the first few columns, or those listed."""
    texts = range(text_columns) if isinstance(text_columns, int) else text_columns
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        cells = [f"{cell:{'<' if at in texts else '>'}{widths[at]}}" for at, cell in enumerate(row)]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
