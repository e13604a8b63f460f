"""A sweep's results across seeds, as figures, a table and CSV rows."""

from collections.abc import Iterator, Sequence
from typing import Any

from navgym_training.evaluation import statistics, table
from navgym_training.evaluation.figures import describe
from navgym_training.evaluation.methods import with_intervals
from navgym_training.evaluation.results import FORMAT, PROMISED, plain
from navgym_training.sweep.runs import Run

LEGEND = (
    "Figures are means across seeds, with Student's 95% intervals; they cover the luck of training, not of the cases."
)


def summarise(source: str, runs: Sequence[Run], saved: Sequence[Sequence[dict[str, Any]]]) -> dict[str, Any]:
    """One result per cell of the grid and scenario."""
    groups: dict[tuple[str, int], list[tuple[Run, dict[str, Any]]]] = {}
    for run, summaries in zip(runs, saved, strict=True):
        for part, summary in enumerate(summaries):
            groups.setdefault((repr(run.settings), part), []).append((run, summary))
    shared = {name: saved[0][0][name] for name in ("world", "split")}
    return {"format": FORMAT, "scenario": source, **shared, "results": list(map(_across_seeds, groups.values()))}


def _across_seeds(group: Sequence[tuple[Run, dict[str, Any]]]) -> dict[str, Any]:
    settings, first = plain(group[0][0].settings), group[0][1]
    names = [*PROMISED[1:], *first["own_figures"]]
    runs = [
        {"seed": run.recipe.seed, "folder": run.folder.name, **{name: summary["results"][0][name] for name in names}}
        for run, summary in group
    ]
    estimates = {
        name: statistics.across_seeds([run[name] for run in runs], describe(first["scenario"], name).most)
        for name in names
    }
    return {
        "controller": " ".join(f"{key}={value}" for key, value in settings.items()) or "defaults",
        "settings": settings,
        **{name: first[name] for name in ("scenario", "options", "episodes", "own_figures")},
        **with_intervals(estimates),
        "runs": runs,
    }


def sweep_table(summary: dict[str, Any]) -> str:
    own = list(dict.fromkeys(name for result in summary["results"] for name in result["own_figures"]))
    rows = [["settings", "scenario", "seeds", "cases", "success", "collision", "time s", *own]]
    for result in summary["results"]:
        options = {name: value for name, value in result["options"].items() if name not in result["settings"]}
        figures = [
            table.figure(result, name, ".2f" if name == "time" else ".3f")
            for name in ["success", "collision", "time", *own]
        ]
        counts = [str(len(result["runs"])), str(result["episodes"])]
        rows.append([result["controller"], result["scenario"] + table.options_text(options), *counts, *figures])
    title = f"{summary['scenario']}: {summary['split']} cases, {summary['world']} world"
    return "\n\n".join([title, table.aligned(rows, text_columns=2), LEGEND])


def sweep_rows(summary: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """One per run and scenario."""
    for result in summary["results"]:
        for run in result["runs"]:
            yield {**result["settings"], "scenario": result["scenario"], **run}
