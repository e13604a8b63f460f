"""A result is reused only while the user's code is the same."""

import importlib
import sys

import pytest

from navgym.sources import users_code
from navgym_agents.baselines import tuned
from navgym_training.sweep.runs import plan_runs

FILES = {
    "lane_task.py": "import navgym\nfrom lane_parts import shapes\n\nclass Lane(navgym.Scenario):\n"
    "    def case(self, draw):\n        import lane_lazy\n        return navgym.Case(starts=(0, 0), goals=(4, 0))\n",
    "lane_parts/__init__.py": "",
    "lane_parts/shapes.py": "import json, numpy\nfrom . import sizes\n",
    "lane_parts/sizes.py": "WIDTH = 1\n",
    "lane_lazy.py": "",
    "lane_reward.py": "def term(simulation):\n    return simulation.stride\n",
    "lane_unused.py": "",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "lane_parts").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith("lane_")]:
        del sys.modules[name]


def test_a_class_depends_on_all_that_its_module_imports_but_libraries(folder):
    found = users_code([importlib.import_module("lane_task").Lane])
    assert set(found) == {"lane_task", "lane_parts", "lane_parts.shapes", "lane_parts.sizes", "lane_lazy"}
    assert "lane_lazy" not in sys.modules


@pytest.mark.parametrize("edited", FILES)
def test_an_edit_makes_a_new_sweep_job_and_a_new_search(folder, edited):
    def names():
        [run] = plan_runs("lane_task:Lane", {"rewards": {"lane_reward:term": 1}}, {}, [0], folder / "sweep")
        return run.folder, tuned._cache_name("orca", run.recipe.mix[0].make())

    before = names()
    (folder / edited).write_text(FILES[edited] + "CHANGED = 1\n")
    assert [old != new for old, new in zip(before, names(), strict=True)] == [edited != "lane_unused.py"] * 2
