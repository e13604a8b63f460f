"""The report's tables, and what their headings mean."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from navgym_training.evaluation import table
from navgym_training.evaluation.figures import COMMON, PARTS_OF_COLLISION, FigureColumn
from navgym_training.evaluation.plot_labels import Label, plot_labels

PRINTED_COLUMNS = 10  # of figures; a table with more is printed as a block per row
SYMBOLS = {"m2": "m²", "m/s2": "m/s²"}
READS = (
    "what the controller is told: only the waypoint; distances, which are the fan; distances and the others' "
    "velocities; or the true state of all that is near. The shield, if it has one, reads positions"
)


def results(summary: dict[str, Any], labels: Mapping[str, Label]) -> str:
    columns, (_, *rows) = table.columns(summary), table.result_rows(summary, every_interval=True)
    headings = ["controller", "reads", *(_heading(name, column) for name, column in columns.items())]
    hints = ["", READS, *(column.meaning for column in columns.values())]
    cells = [[_controller(name, labels), escape(reads), *map(_figure, figures)] for name, reads, *figures in rows]
    own = [(_heading(name, columns[name]), columns[name].meaning) for name in summary["own_figures"]]
    return _table(headings, cells, table.RESULT_TEXT, hints) + (_definitions(own) if own else "")


def paired(summary: dict[str, Any], labels: Mapping[str, Label]) -> str:
    (first, *_), *rows = table.paired_rows(summary)
    cells = [
        [_controller(name, labels), _figure(success), _figure(time), escape(verdict)]
        for name, success, time, verdict in rows
    ]
    return _table(
        [first, "success", "time (s), where both succeed", "verdict"], cells, table.PAIRED_TEXT, kind="paired"
    )


def overview(rows: table.Rows, summaries: Mapping[str, dict[str, Any]], anchors: Mapping[str, str]) -> str:
    """A row without cases holds the first own figure of the scenario above it."""
    cells, own, scenario = [], {}, ""
    for name, cases, *figures in rows[1:]:
        if cases:
            scenario = name
            first = f'<a href="#{anchors[name]}">{escape(name)}</a>' if name in anchors else escape(name)
        else:
            figure = summaries[scenario]["own_figures"][0]
            column = table.columns(summaries[scenario])[figure]
            own[_heading(figure, column)] = column.meaning
            first = f"<small>{escape(_heading(figure, column))}</small>"
        cells.append([first, cases, *(" / ".join(cell.split()) for cell in figures)])
    key = " ".join(_controller(name, plot_labels(rows[0][2:])) for name in rows[0][2:])
    shown = _table(rows[0], cells, (0,), kind="overview", printed_columns=PRINTED_COLUMNS // 2)
    above, below = f'<p class="note">{table.OVERVIEW_LEGEND}</p>', f'<p class="note colours">In every plot: {key}</p>'
    return above + shown + _definitions(own.items()) + below


def glossary(summaries: Sequence[dict[str, Any]]) -> str:
    shown = {name: column for summary in summaries for name, column in table.columns(summary).items()}
    common = [(_heading(name, column), column.meaning) for name, column in COMMON.items() if name in shown]
    return _definitions([("reads", READS), *common])


def _heading(name: str, column: FigureColumn) -> str:
    if name == "decision_time":
        return "decision (µs)"
    heading = f"of which {column.heading}" if name in PARTS_OF_COLLISION else column.heading
    return f"{heading} ({SYMBOLS.get(column.unit, column.unit)})" if column.unit else heading


def _controller(name: str, labels: Mapping[str, Label]) -> str:
    return f'<span class="controller" style="--colour: {labels[name].colour}">{escape(name)}</span>'


def _figure(text: str) -> str:
    value, bracket, interval = text.partition(" [")
    return f"{value} <small>[{interval}</small>" if bracket else value


def _definitions(entries: Iterable[tuple[str, str]]) -> str:
    items = (f"<div><dt>{escape(term)}</dt> <dd>{escape(meaning)}</dd></div>" for term, meaning in entries)
    return f'<dl class="note">{"".join(items)}</dl>'


def _table(
    headings: Sequence[str],
    cells: Sequence[Sequence[str]],
    text_columns: Sequence[int],
    hints: Sequence[str] = (),
    kind: str = "",
    printed_columns: int = PRINTED_COLUMNS,
) -> str:
    """Headings and hints are text, and cells are HTML. Each cell repeats its heading, for when the rows are stacked."""
    styles = [' class="text"' * (at in text_columns) for at in range(len(headings))]
    titles = [f' title="{escape(hint)}"' * bool(hint) for hint in hints] or [""] * len(headings)
    head = "".join(
        f"<th{style}{title}>{escape(text)}</th>" for style, title, text in zip(styles, titles, headings, strict=True)
    )
    openings = [f'<td{style} data-heading="{escape(text)}">' for style, text in zip(styles, headings, strict=True)]
    body = "\n".join(
        "<tr>" + "".join(f"{opening}{cell}</td>" for opening, cell in zip(openings, row, strict=True)) + "</tr>"
        for row in cells
    )
    classes = f"{kind} too-wide-to-print" if len(headings) - len(text_columns) > printed_columns else kind
    return f'<div><table class="{classes}">\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}\n</tbody></table></div>'
