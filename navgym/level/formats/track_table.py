"""The rows of a recording, and what its header says of their order, units and clock."""

import re
import statistics
from typing import NamedTuple

import numpy as np

from navgym.errors import LevelError
from navgym.level.formats.limits import require_within
from navgym.level.formats.text import coordinate, finite, numbered_lines, quoted

MAX_ROWS = 1_000_000
MAX_HEADER_LINES = 100
MAX_TIME = 1e19  # past the Unix time in nanoseconds
SECONDS = {"s": 1.0, "sec": 1.0, "secs": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
METRES = {"m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 1e-2, "mm": 1e-3}
COLUMN_NAMES = {
    "frame": r"(frame(id|no|nr|number|index)?|fr)",
    "time": rf"(t|time|timestamp|stamp)(in)?(?P<unit>{'|'.join(SECONDS)})?",
    "id": r"id|(ped|pedestrian|pers|person|agent|track)(id)?",
    **{axis: rf"(pos|position)?{axis}(pos|position)?(in)?(?P<unit>{'|'.join(METRES)})?" for axis in "xy"},
}
FRAME_RATE = r"(?i)(?:frame[ _-]?rate|fps)[^\w.-]*(\d+(?:[.,]\d+)?)|(\d+(?:[.,]\d+)?)\s*fps"


class Column(NamedTuple):
    position: int
    unit: str = ""


Layout = dict[str, Column]

LAYOUTS: dict[int, Layout] = {  # by the number of columns, where no header names them
    4: {"frame": Column(0), "id": Column(1), "x": Column(2), "y": Column(3)},
    8: {"frame": Column(0), "id": Column(1), "x": Column(2), "y": Column(4)},
}


class Table(NamedTuple):
    rows: np.ndarray  # (n, 4): frame or time as written, id, and x and y in metres
    time_unit: str | None  # None for frames, and empty for a time whose unit is not given
    frame_rate: float | None  # from the header


def read_table(text: str, prefer_frames: bool) -> Table:
    require_within(text.count("\n"), MAX_ROWS, "rows")
    lines = [(number, line, cells) for number, line in numbered_lines(text) if any(cells := _cells(line))]
    first = next((index for index, (*_, cells) in enumerate(lines[:MAX_HEADER_LINES]) if _is_data(cells)), None)
    if first is None:
        raise LevelError("It does not start with rows of numbers: frame, id, x, y.")
    width = _usual_width([cells for *_, cells in lines[first : first + MAX_HEADER_LINES] if not _is_remark(cells)])
    layout = _layout([line for _, line, _ in lines[:first]], width)
    clock = "time" if "frame" not in layout or ("time" in layout and not prefer_frames) else "frame"
    when, *others = (layout[name].position for name in (clock, "id", "x", "y"))
    rows = []
    for number, line, cells in lines[first:]:
        if _is_remark(cells):
            continue
        if len(cells) < width and line.strip(' \t"').strip(",;") != line.strip(' \t"'):
            raise LevelError(f"Line {number} has an empty value: {quoted(line)}.")
        if len(cells) != width:
            raise LevelError(f"Line {number} has {len(cells)} columns, not {width}: {quoted(' '.join(cells))}.")
        what = f"Each value on line {number}"
        rows.append([finite(cells[when], what), *(coordinate(cells[column], what) for column in others)])
    if max(abs(row[0]) for row in rows) > MAX_TIME:
        raise LevelError(f"A frame or time lies beyond {MAX_TIME:g}.")
    units = [1.0, 1.0, *(METRES.get(layout[axis].unit, 1.0) for axis in "xy")]
    stated = re.search(FRAME_RATE, "\n".join(line for _, line, _ in lines[:first]))
    rate = float((stated[1] or stated[2]).replace(",", ".")) if stated else None
    return Table(np.array(rows) * units, layout["time"].unit if clock == "time" else None, rate or None)


def _usual_width(rows: list[list[str]]) -> int:
    """The first row may be the faulty one. An empty last value shortens a row, so a tie goes to the longer."""
    return max(statistics.multimode(map(len, rows)))


def _cells(line: str) -> list[str]:
    """A comma is a decimal mark only where something else plainly separates the columns."""
    line = line.replace('"', "").replace("\N{MINUS SIGN}", "-").strip(",; \t")
    if ";" in line or ("," in line and len(line.split()) > 3 and not re.search(r",\s|\s,|[A-Za-z)\]],", line)):
        line = line.replace(",", ".")
    separator = next((mark for mark in ";," if mark in line), None)
    if separator is None and "\t" in line and re.search(r"[A-Za-z] [A-Za-z(\[]", line):  # names of several words
        separator = "\t"
    return [
        cell.strip() for cell in (re.split(r"\s+(?![\s(\[])", line) if separator is None else line.split(separator))
    ]


def _is_remark(cells: list[str]) -> bool:
    """It starts with #, and not as a spreadsheet's error does."""
    return cells[0].startswith("#") and not re.fullmatch(r"#(N/A|[A-Z/0]+[!?])", cells[0])


def _is_data(cells: list[str]) -> bool:
    numbers = sum(bool(re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", cell)) for cell in cells)
    return (numbers >= 3 or numbers == len(list(filter(None, cells))) == 2) and not _is_remark(cells)


def _layout(header: list[str], width: int) -> Layout:
    """The columns that the last fitting line of the header names, or else the usual ones."""
    for line in reversed(header):
        cells = _cells(line)
        names = [name for cell in cells if (name := re.sub("[^a-z]", "", cell.lower()))]
        has_index = len(names) == width - 1 and line.lstrip('"').startswith((",", ";"))  # as from pandas
        layout: Layout = {}
        for position, name in enumerate(names if len(names) + has_index == width else (), has_index):
            for role, pattern in COLUMN_NAMES.items():
                if match := re.fullmatch(pattern, name):
                    layout.setdefault(role, Column(position, match.groupdict().get("unit") or ""))
        if layout.keys() >= {"id", "x", "y"} and layout.keys() & {"frame", "time"}:
            return layout
        if len(layout) >= 2 and width in LAYOUTS and not has_index:
            return _completed(layout, LAYOUTS[width], cells)
    if width not in LAYOUTS:
        raise LevelError(
            f"It has {width} columns that are not empty. "
            "Use 4 (frame, id, x, y), ETH's 8, or a header that names those 4."
        )
    return LAYOUTS[width]


def _completed(named: Layout, usual: Layout, header: list[str]) -> Layout:
    """A header that is understood only in part must agree with the usual order."""
    if any(usual.get(role, usual["frame"]).position != column.position for role, column in named.items()):
        raise LevelError(
            f"Its header {quoted(' '.join(header))} is unclear. Name the columns frame or time, id, x and y."
        )
    return {role: column for role, column in (usual | named).items() if role != "frame" or "time" not in named}
