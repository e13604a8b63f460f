"""TraceBot in Rapier. `make install-js` installs that, and Recast."""

import itertools
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.training.standalone.runtimes import export, tool

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "walkthroughs" / "bots-in-a-3d-game.md").read_text()
FACES = [(1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4)]


def block(language):
    return re.search(f"^```{language}\n(.*?)^```", PAGE, re.M | re.S)[1]


def as_mesh(boxes):
    lines = []
    for number, (left, bottom, low, right, top, high) in enumerate(boxes):
        lines += [f"v {x} {y} {z}" for x, y, z in itertools.product((left, right), (low, high), (bottom, top))]
        lines += ["f " + " ".join(str(8 * number + corner) for corner in face) for face in FACES]
    return "\n".join(lines)


def node(*words):
    return subprocess.run([tool("node"), *words], capture_output=True, text=True, check=True).stdout


@pytest.fixture
def yard(tmp_path, monkeypatch):
    if not (ROOT / "node_modules" / "installed").exists():
        pytest.skip("there is no Rapier; run make install-js")
    monkeypatch.chdir(tmp_path)
    Path("node_modules").symlink_to(ROOT / "node_modules")
    export("general", "bot.mjs")
    Path("yard.py").write_text(block("python"))
    return runpy.run_path("yard.py", run_name="__main__")


def test_the_walkthroughs_javascript_gets_onto_the_overpass(yard):
    Path("game.mjs").write_text(block("js"))
    assert node("game.mjs").split() == ["arrived", "2.6"]


def test_trips_by_recasts_waypoints_arrive(yard):
    Path("yard.obj").write_text(as_mesh(yard["boxes"]))
    shutil.copy(ROOT / "examples" / "rapier_trips.mjs", ".")
    assert node("rapier_trips.mjs", "yard.obj", "8").startswith("8 of 8 arrived, 0 fell")
