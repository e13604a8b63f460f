import pytest

from navgym_training.bench import tables
from navgym_training.bench.measurements import Measurements, leaders
from navgym_training.bench.table_rows import Row
from navgym_training.bench.tables import with_tables

ROW = Row("circle-crossing walkers=0", 3, ("straight",), "no", methods=(), world="batched")
PAGE = "Before.\n\n<!-- lone -->\nold\n<!-- end -->\n\nAfter.\n"


@pytest.fixture(autouse=True)
def one_small_table(monkeypatch):
    monkeypatch.setattr(tables, "TABLES", {"lone": [ROW]})


def test_a_figure_is_measured_once_and_written_between_its_marks(tmp_path):
    """Alone, the bot walks 8 m at 1 m/s in steps of 0.25 s, and arrives within 0.3 m."""
    page = with_tables(PAGE, Measurements(tmp_path, tmp_path, "walkers=0"))
    assert "3 cases, batched | `straight` | no | waypoint | 1.000 (0.439-1.000) | 0.000 | 7.75 ±0.00 |" in page
    assert (page[:8], page[-7:], "old" in page) == ("Before.\n", "After.\n", False)
    assert with_tables(PAGE, Measurements(tmp_path, tmp_path, "nothing")) == page


def test_what_is_not_measured_is_a_dash(tmp_path):
    assert "3 cases, batched | - |" in with_tables(PAGE, Measurements(tmp_path, tmp_path, "nothing"))


def test_only_published_cases_start_at_zero():
    assert [Row(test, 1, ()).first_case for test in ("barn worlds", "open-crowd")] == [0, 2_000_000]


@pytest.mark.parametrize(
    ("scores", "chosen"),
    [
        ({"safe": (0, 12), "quick": (5, 9)}, ["safe", "quick"]),
        ({"safe": (0, 12), "rash": (6, 9)}, ["safe"]),
        ({"slow": (0, 12), "quick": (0, 9), "stuck": (100, None)}, ["quick"]),
    ],
)
def test_the_quickest_baseline_stands_beside_the_best_if_it_is_level_in_success(scores, chosen):
    """Five more failures have a chance of 1 in 16, and six of 1 in 32."""
    figures = {
        name: {"success": 1 - failures / 100, "time": time, "each": [0] * failures + [1] * (100 - failures)}
        for name, (failures, time) in scores.items()
    }
    assert leaders(figures) == chosen
