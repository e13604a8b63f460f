import pytest

from navgym_training.bench import tables
from navgym_training.bench.table_rows import Row
from navgym_training.bench.tables import Results, with_tables

ROW = Row("circle-crossing walkers=0", 3, world="batched")
PAGE = "Before.\n\n<!-- lone -->\nold\n<!-- end -->\n\nAfter.\n"


@pytest.fixture(autouse=True)
def one_small_table(monkeypatch):
    monkeypatch.setattr(tables, "COMPARISONS", {"lone": ([ROW], ["straight"])})


def test_a_figure_is_measured_once_and_written_between_its_marks(tmp_path):
    """Alone, the bot walks 8 m at 1 m/s in steps of 0.25 s, and arrives within 0.3 m."""
    page = with_tables(PAGE, Results(tmp_path, tmp_path, "walkers=0"))
    assert "| `circle-crossing walkers=0` | 3, batched | 1.000 / 0.000 / 7.75 |" in page
    assert (page[:8], page[-7:], "old" in page) == ("Before.\n", "After.\n", False)
    assert with_tables(PAGE, Results(tmp_path, tmp_path, "nothing")) == page


def test_what_is_not_measured_is_a_dash(tmp_path):
    assert "| 3, batched | - |" in with_tables(PAGE, Results(tmp_path, tmp_path, "nothing"))


@pytest.mark.parametrize(
    ("scores", "strongest"),
    [
        ({"brief rvo-tuned": (0.9, 9), "rvo-tuned": (0.95, 12)}, ("rvo-tuned", "rvo-tuned")),
        ({"brief rvo-tuned": (0.9, 9), "rvo-tuned": (0.9, 12)}, ("rvo-tuned", "brief rvo-tuned")),
        ({"brief dwa-tuned": (0.9, 9), "dwa-tuned": (0.9, 9), "dwa": (1.0, 12)}, ("dwa", "dwa")),
        ({"brief dwa-tuned": (0.9, 9), "orca-tuned": (0.9, 8)}, ("orca-tuned", "orca-tuned")),
    ],
)
def test_the_strongest_baseline_succeeds_most_and_then_is_quickest(tmp_path, scores, strongest):
    class Scripted(Results):
        def of(self, row, controller, world=None):
            return dict(zip(("success", "time"), scores.get(controller, (0.0, None)), strict=True))

        def _briefly_tuned(self, row, name):
            return f"brief {name}"

    assert Scripted(tmp_path, tmp_path, "").strongest(ROW) == strongest
