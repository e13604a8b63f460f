import csv
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import navgym
from navgym.render.fan import fan_arcs
from navgym.render.outlines import in_world
from navgym.scenarios.registry import make_scenario
from navgym.sim.case import Walkers
from navgym.sim.pool import CasePool
from navgym.sim.score import Outcome
from navgym.sim.simulation import Simulation
from navgym_training.evaluation import report, suite
from navgym_training.evaluation.scoring import Sample, carry_out, make_plan

HOSTILE = "<script>document.title='$x$'<!--"
# Runs a reader's steps in the page, and writes down what they return.
READER = """<script>
(async () => {
  const set = (id, value, event) => { byId(id).value = value; byId(id).dispatchEvent(new Event(event)); };
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const look = () => ({
    clock: byId("clock").textContent,
    event: byId("event").textContent,
    case: byId("case").value,
    captions: all("figcaption").map((caption) => caption.textContent),
    places: all("figure canvas").map((canvas) => canvas.dataset.robot.split(",").map(Number)),
    marks: all("figure canvas").map(({ dataset }) => [Number(dataset.marked), Number(dataset.ringed)]),
    picture: all("figure canvas")[0].toDataURL().length,
  });
  while (!shown) await new Promise((resolve) => setTimeout(resolve));
  const seen = {};
  STEPS
  document.body.dataset.seen = JSON.stringify(seen);
})();
</script>"""


def scenes_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page).group(1))


def browse(path, query=""):
    """The page's elements once its scripts have run."""
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --virtual-time-budget=20000 --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    words = [chromium, *flags.split(), f"--user-data-dir={path.with_suffix('.profile')}", path.as_uri() + query]
    return subprocess.run(words, capture_output=True, text=True, timeout=120, check=True).stdout


def read(path, steps, query=""):
    reader = READER.replace("STEPS", steps)
    path.write_text(re.sub(r"<meta http-equiv[^>]*>", "", path.read_text()).replace("</body>", f"{reader}</body>"))
    return json.loads(html.unescape(re.search('data-seen="(.*?)"', browse(path, query)).group(1)))


@pytest.fixture
def page(command, save_policy, tmp_path):
    words = ["-c", f"./{save_policy('ahead')}", "-c", "orca", "--episodes", 6, "--report", "r.html", "--csv", "r.csv"]
    assert command("eval", "circle-crossing", *words)[0] == 0
    return tmp_path / "r.html"


def test_every_failed_case_is_recorded_as_it_was_scored(page):
    rows = [line.split(",") for line in Path("r.csv").read_text().splitlines()[1:]]
    (scene,) = scenes_of(page.read_text())
    recorded = {
        (name, replay["case"]): (track["outcomes"][0], track["steps"][-1] * replay["dt"])
        for replay in scene["replays"]
        for name, track in zip(scene["controllers"], replay["tracks"], strict=True)
    }
    failed = {row[2] for row in rows if row[4] != "success"}
    assert recorded == {(row[1], int(row[2])): (row[4], float(row[5])) for row in rows if row[2] in failed}
    for replay in scene["replays"]:  # where one fails, the other's fan is not an older one
        first, second = (track["steps"] for track in replay["tracks"])
        assert min(first[-1], second[-1]) in set(first) & set(second)
    assert not re.search(r'(src|href)="(?!data:|#)|url\(', page.read_text())


def test_the_player_scrubs_through_a_case(page):
    steps = """
      seen.opened = look();
      seen.steps = [0, 8].map((step) => { set("time", step, "input"); return look(); });
      seen.changed = ["fan", "paths", "velocities", "zoom-in"].map((id) => { byId(id).click(); return look(); });
      seen.button = [1, 2].map(() => { press(" "); return byId("play").textContent; });
      seen.address = location.search;
    """
    seen = read(page, steps, "?scene=circle-crossing&case=1")
    start, later = seen["steps"]
    assert seen["opened"]["case"] == "1" and seen["opened"]["captions"][1].startswith("orcacollision at 3.")
    assert (start["clock"], later["clock"]) == ("0.00 s", "2.00 s")
    assert start["places"][0] == start["places"][1]
    assert np.subtract(later["places"][0], start["places"][0]) == pytest.approx([0, 2], abs=0.02)
    assert len({each["picture"] for each in [later, *seen["changed"]]}) == 5
    assert seen["button"] == ["Pause", "Play"]
    assert seen["address"] == "?scene=circle-crossing&case=1&filter=&step=8"


def test_names_stay_text(command, save_policy, tmp_path):
    if os.name == "nt":
        pytest.skip("Windows allows no such file name")
    Path(f"{HOSTILE}.wkt").write_text("POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0))")
    options = ["--set", f"level={HOSTILE}.wkt", "--set", "time_limit=1", "--episodes", 1, "--report", "r.html"]
    assert command("eval", "level", "-c", save_policy(HOSTILE), "-c", "orca", *options)[0] == 0
    assert HOSTILE not in Path("r.html").read_text()
    shown, text = browse(tmp_path / "r.html"), html.escape(HOSTILE, quote=False)
    assert shown.count("<figure") == 2
    assert (
        f">{text}</span></td>" in shown
        and f">{text}</span><span" in shown
        and f"<title>level (level={text}" in shown.replace("time_limit=1.0, ", "")
    )


def test_a_suites_page_keeps_every_failure_and_fits_a_phone(command, monkeypatch, tmp_path):
    monkeypatch.setattr(suite, "STANDARD", [suite.SuiteRow("door", "doorway", {"time_limit": 5})])
    command("eval", "suite", "-c", "straight", "--episodes", 2, "--report", "r.html", "--csv", "r.csv")
    rows = [row for row in csv.DictReader(Path("r.csv").read_text().splitlines()) if row["case"] == "0"]
    times = sorted({float(row["time"]) for row in rows})
    assert {row["outcome"] for row in rows} == {"collision", "timeout"}
    steps = """
      seen.ticks = all("#marks i").length;
      seen.key = all("#key li:not([hidden])").map((item) => item.textContent);
      seen.stops = [];
      while (byId("case").value === "0") { seen.stops.push(look()); await byId("next-failure").onclick(); }
      document.body.style.width = "390px";
      seen.open = [byId("row-1").open, (all("td a")[0].click(), byId("row-1").open)];
      dispatchEvent(new Event("resize"));
      seen.overhang = document.body.scrollWidth - 390;
      getSelection().selectAllChildren(all("#row-1 .stacked tbody")[0]);
      dispatchEvent(new Event("copy"));
      seen.copied = getSelection().toString();
    """
    seen = read(tmp_path / "r.html", steps)
    each = sorted(float(row["time"]) for row in rows)  # several fail at one step
    failed_by = [sum(other <= time for other in each) for time in each]
    assert [stop["clock"] for stop in seen["stops"]] == [f"{time:.2f} s" for time in each]
    assert [stop["marks"] for stop in seen["stops"]] == [[[count, count]] for count in failed_by]
    assert seen["ticks"] == len(times) and seen["stops"][-1]["event"].startswith("straight: time-out")
    assert len(seen["stops"][0]["places"][0]) == 2  # a robot that leaves is still drawn at its failure
    assert {"collision", "time-out", "wall"} <= set(seen["key"])
    assert seen["open"] == [False, True] and seen["overhang"] == 0
    heading, row = (line.split("\t") for line in seen["copied"].strip().splitlines())
    copied = dict(zip(heading, row, strict=True))
    assert copied["controller"] == "straight" and copied["success"].startswith("0.000 [0.000, ")
    assert "extra time (s)" in copied


def test_a_touch_that_ends_nothing_is_marked_where_it_happened():
    class Brush(navgym.Scenario):
        time_limit = 30.0
        walker_controller = "straight"
        ends_at_goal = ends_at_touch = False

        def case(self, draw):
            walkers = Walkers(
                starts=np.array([[0, 2.95]]), tours=np.array([[[0, 99.0]]]), speeds=np.full(1, 1e-6), radius=0.3
            )
            return navgym.Case(starts=(0, 0), goals=(0, 40), walkers=walkers)

        def task(self, simulation):
            return CountsTouches(simulation)

    class CountsTouches(navgym.Task):
        def judge(self):
            score = self.simulation.score
            score.outcome[score.out_of_time & (score.touches > 0)] = Outcome.COLLISION

    (replay,) = carry_out(make_plan(Brush(), {}, ["straight"], Sample(1)), record=True).replays
    (track,) = replay["tracks"]
    (failure,) = track["failures"]
    assert (failure["step"], track["ends"]) == (24, [300]) and 24 in track["steps"]  # 2.35 m at 0.1 m a step
    assert np.subtract(failure["place"], track["route"][0]) == pytest.approx([0, 2.4], abs=0.01)


def test_the_player_draws_a_robots_outline_and_arcs(command, tmp_path):
    words = "barn --set robot=f1tenth --set time_limit=1 -c general-robot --episodes 1 --report r.html"
    assert "barn (robot=f1tenth, time_limit=1.0)" in command("eval", *words.split())[1]
    steps = """
      const drawn = { polygon: [], line: [] };
      for (const shape in drawn) Pen.prototype[shape] = (points, colour) => drawn[shape].push({ points, colour });
      set("time", 0, "input");
      seen.outline = drawn.polygon[0].points;
      seen.arcs = drawn.line.filter(({ colour }) => [RAY, FREE_RAY].includes(colour)).map(({ points }) => points);
      seen.scores = drawn.line.filter(({ colour }) => colour === SCORE).length;
      seen.place = look().places[0];
    """
    seen = read(tmp_path / "r.html", steps)
    simulation = Simulation(CasePool(make_scenario("barn", robot="f1tenth").cases("test", [0])), 1, "pymunk")
    simulation.reset(np.zeros(1, int), np.zeros(1, int))
    shift = simulation.bodies.position[0, 0] - seen["place"]
    assert seen["outline"] + shift == pytest.approx(
        in_world(simulation, 0, 0, navgym.load_robot("f1tenth").corners), abs=0.02
    )
    ends = np.array([path[[0, -1]] for path, _ in fan_arcs(simulation, 0, 0)])
    assert np.array(seen["arcs"])[:, [0, -1]] + shift == pytest.approx(ends, abs=0.05)
    assert 0 < seen["scores"] <= 16


def test_a_page_that_is_full_says_what_it_left_out(command, monkeypatch):
    monkeypatch.setattr(report, "REPLAY_BYTES", 20_000)
    command("eval", "circle-crossing", "-c", "straight", "--episodes", 30, "--report", "r.html")
    page = Path("r.html").read_text()
    replays = scenes_of(page)[0]["replays"]
    assert 0 < len(json.dumps(replays, separators=(",", ":"))) < 20_100
    assert f"room for {len(replays)} of the" in page
