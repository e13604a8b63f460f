"""One HTML page with everything in it: tables, plots, and a player for the failed cases."""

import base64
import hashlib
import json
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from navgym_training.evaluation import html_tables, table
from navgym_training.evaluation.grid import OptionGrid
from navgym_training.evaluation.level_pictures import TERRAIN, swatch
from navgym_training.evaluation.plot_labels import plot_labels
from navgym_training.evaluation.plots import TITLES, grid_plot, one_plot, plot_names
from navgym_training.evaluation.results import Evaluation
from navgym_training.evaluation.suite import Suite

PAGE = Path(__file__).parent / "page"
SCRIPTS = ("page.js", "track.js", "pen.js", "panel.js", "key.js", "zoom.js", "player.js")
REPLAY_BYTES = 24_000_000
PLOT_WIDTH = 3.8  # inches, which a phone shows at about full size


def report_html(outcome: Evaluation | Suite) -> str:
    script = "\n".join((PAGE / name).read_text("utf-8") for name in SCRIPTS)
    evaluations = outcome.evaluations if isinstance(outcome, Suite) else [outcome]
    controllers = outcome.controllers if isinstance(outcome, Suite) else [method.label for method in outcome.methods]
    labels, kept = plot_labels(controllers), _within_budget(evaluations)
    scenes = [
        {
            "name": evaluation.label,
            "controllers": [spec.label for spec in evaluation.specs],
            "colours": [labels[spec.row].colour for spec in evaluation.specs],
            "replays": replays,
        }
        for evaluation, replays in zip(evaluations, kept, strict=True)
    ]
    if isinstance(outcome, Suite):
        sections = _suite(outcome, [len(replays) for replays in kept])
    else:
        sections = _results(evaluations[0], controllers)
    terrain = {name for replays in kept for replay in replays for name in replay["terrain"]}
    page = Template((PAGE / "report.html").read_text("utf-8")).substitute(
        title=escape(outcome.title),
        style=(PAGE / "report.css").read_text("utf-8"),
        sections=sections,
        glossary=html_tables.glossary([evaluation.summary for evaluation in evaluations]),
        replay_note=_replay_note(sum(evaluation.failed_cases for evaluation in evaluations), sum(map(len, kept))),
        terrain_key="".join(
            f'<li data-terrain="{name}"><img alt="" src="data:image/png;base64,{swatch(name)}">{name}</li>'
            for name in TERRAIN
            if name in terrain
        ),
        # No "<" is left in the data, so nothing in it can end its element.
        data=json.dumps(scenes, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page.encode(errors="backslashreplace").decode()


def _suite(suite: Suite, replays: list[int]) -> str:
    """The overview, whose rows link to a folded section each."""
    evaluations = suite.evaluations
    anchors = {evaluation.label: f"row-{number}" for number, evaluation in enumerate(evaluations, 1)}
    summaries = {evaluation.label: evaluation.summary for evaluation in evaluations}
    parts = [html_tables.overview(suite.overview(), summaries, anchors)]
    if isinstance(suite, OptionGrid):
        parts.append(_plots({f"Success against {suite.axis.option}": grid_plot(suite, "svg", PLOT_WIDTH)}))
    parts.append("<h2>Each row</h2>")
    for evaluation, count in zip(evaluations, replays, strict=True):
        label = escape(evaluation.label)
        watch = f'<a href="#failed-cases" data-scene="{label}">Watch its failed cases ({count})</a>' if count else ""
        parts += [
            f'<details id="{anchors[evaluation.label]}"><summary>{label}</summary>',
            f'<p class="note">{escape(evaluation.title)}</p>',
            _results(evaluation, suite.controllers),
            f'<nav>{watch}<a href="#results">Back to the overview</a></nav></details>',
        ]
    return "\n".join(parts)


def _results(evaluation: Evaluation, controllers: list[str]) -> str:
    summary, labels = evaluation.summary, plot_labels(controllers)
    parts = [html_tables.results(summary, labels)]
    parts += [f'<p class="note">{escape(note)}</p>' for note in table.notes(summary)]
    if len(summary["results"]) > 1:
        parts += ["<h3>Paired differences</h3>", html_tables.paired(summary, labels)]
    names = plot_names(len(evaluation.methods))
    parts.append(_plots({TITLES[name]: one_plot(evaluation, name, "svg", controllers, PLOT_WIDTH) for name in names}))
    return "\n".join(parts)


def _plots(pictures: dict[str, bytes]) -> str:
    images = (
        f'<img alt="{escape(title)}" src="data:image/svg+xml;base64,{base64.b64encode(picture).decode()}">'
        for title, picture in pictures.items()
    )
    return f'<div class="plots">{"".join(images)}</div>'


def _within_budget(evaluations: Sequence[Evaluation]) -> list[list[dict[str, Any]]]:
    """All the replays that fit. Scenarios and controllers take turns, so that one that always fails crowds out none."""
    turns: dict[tuple[int, int], int] = {}
    for scene, evaluation in enumerate(evaluations):
        for controller in range(len(evaluation.specs)):
            failures = (at for at, replay in enumerate(evaluation.replays) if replay["tracks"][controller]["failures"])
            for turn, at in enumerate(failures):
                turns[scene, at] = min(turn, turns.get((scene, at), turn))
    kept: list[list[dict[str, Any]]] = [[] for _ in evaluations]
    room = REPLAY_BYTES
    for scene, at in sorted(turns, key=turns.__getitem__):
        replay = evaluations[scene].replays[at]
        room -= len(json.dumps(replay, separators=(",", ":")))
        if room < 0:
            break
        kept[scene].append(replay)
    return [sorted(replays, key=lambda replay: replay["case"]) for replays in kept]


def _replay_note(failed: int, kept: int) -> str:
    if not failed:
        return "No controller failed in any case."
    if kept == failed:
        return f"Cases in which some controller failed: {failed}."
    return (
        f"This page has room for {kept} of the {failed} cases in which some controller failed. "
        "For another, run again with <code>--first-case N --episodes 1</code>."
    )
