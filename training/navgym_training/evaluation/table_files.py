"""An evaluation's table as a Markdown, LaTeX or CSV file."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from navgym.errors import NavgymError
from navgym_training.evaluation import table
from navgym_training.evaluation.results import Evaluation, csv_text

FORMATS = (".md", ".tex", ".csv")
LATEX_ESCAPES = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    # After a row's end or a rule, these would be read as its argument.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


def table_format(path: str) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise NavgymError(f"--table names a file that ends in {', '.join(FORMATS)}, not {Path(path).name!r}.")
    return suffix


def table_text(path: str, evaluations: Sequence[Evaluation]) -> str:
    """A table per evaluation, in the format that the path's ending names. CSV has them all in one."""
    if (suffix := table_format(path)) == ".csv":
        return csv_text(row for evaluation in evaluations for row in _csv_rows(evaluation))
    write = _markdown if suffix == ".md" else _latex
    return "\n".join(write(evaluation.summary) for evaluation in evaluations)


def _csv_rows(evaluation: Evaluation) -> Iterator[dict[str, Any]]:
    for result in evaluation.summary["results"]:
        row = {"scenario": evaluation.label, "cases": len(evaluation.cases)}
        for name, value in result.items():
            if name in result["intervals"]:
                low, high = result["intervals"][name] or (None, None)
                row |= {name: value, f"{name}_low": low, f"{name}_high": high}
            elif name not in ("intervals", "runs"):
                row[name] = value
        yield row


def _tables(summary: dict[str, Any]) -> list[tuple[table.Rows, Sequence[int]]]:
    """Each with its text columns."""
    paired = [(table.paired_rows(summary), table.PAIRED_TEXT)] if len(summary["results"]) > 1 else []
    return [(table.result_rows(summary), table.RESULT_TEXT), *paired]


def _markdown(summary: dict[str, Any]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&$~#!])", r"\\\1", table.printable(text))

    parts = [f"### {escaped(table.title(summary))}"]
    for rows, text_columns in _tables(summary):
        cells = [[escaped(cell) if at in text_columns else cell for at, cell in enumerate(row)] for row in rows[1:]]
        rule = ["---" if at in text_columns else "---:" for at in range(len(rows[0]))]
        parts.append("\n".join(f"| {' | '.join(row)} |" for row in [list(map(escaped, rows[0])), rule, *cells]))
    return "\n\n".join([*parts, *map(escaped, table.notes(summary)), table.legend([summary])]) + "\n"


def _latex(summary: dict[str, Any]) -> str:
    def escaped(text: str) -> str:
        return "".join(LATEX_ESCAPES.get(letter, letter) for letter in table.printable(text))

    def cell(text: str, is_figure: bool) -> str:
        return re.sub(r"-(?=\d)", "$-$", text) if is_figure else escaped(text)

    notes = [table.title(summary), *table.notes(summary), table.legend([summary]), "The rules need booktabs."]
    lines = [f"% {table.printable(note)}" for note in notes]
    for rows, text_columns in _tables(summary):
        heading, *body = (
            " & ".join(cell(text, index > 0 and at not in text_columns) for at, text in enumerate(row)) + r" \\"
            for index, row in enumerate(rows)
        )
        layout = "".join("l" if at in text_columns else "r" for at in range(len(rows[0])))
        lines += [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", heading, r"\midrule", *body, r"\bottomrule"]
        lines += [r"\end{tabular}", ""]
    return "\n".join(lines)
