import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from navgym_training.evaluation import report

HOSTILE = "<script>document.title='$x$'<!--"
# Works the controls as a reader would, and writes down what the page then shows.
READER = """<script>
(async () => {
  const seen = [], element = (id) => document.getElementById(id);
  const set = (id, value, event) => { element(id).value = value; element(id).dispatchEvent(new Event(event)); };
  const look = () => seen.push({
    clock: element("clock").textContent,
    captions: [...document.querySelectorAll("figcaption")].map((caption) => caption.textContent),
    places: [...document.querySelectorAll("canvas")].map((canvas) => canvas.dataset.robot.split(",").map(Number)),
    picture: document.querySelector("canvas").toDataURL().length,
  });
  await chooseScene();
  element("case").value = 1;
  await element("case").onchange();
  look();
  for (const step of [0, 8]) { set("time", step, "input"); look(); }
  for (const layer of ["fan", "paths", "velocities"]) { element(layer).click(); look(); }
  document.body.dataset.seen = JSON.stringify(seen);
})();
</script>"""


def scenes_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page).group(1))


def browse(path):
    """The page's elements once its scripts have run."""
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --virtual-time-budget=20000 --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    words = [chromium, *flags.split(), f"--user-data-dir={path.with_suffix('.profile')}", path.as_uri()]
    return subprocess.run(words, capture_output=True, text=True, timeout=120, check=True).stdout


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
    assert not re.search(r'(src|href)="(?!data:)|url\(', page.read_text())


def test_the_player_scrubs_through_a_case(page):
    page.write_text(re.sub(r"<meta http-equiv[^>]*>", "", page.read_text()).replace("</body>", f"{READER}</body>"))
    opened, start, later, *thinned = json.loads(html.unescape(re.search('data-seen="(.*?)"', browse(page)).group(1)))
    assert opened["captions"][1].startswith("orcacollision at 3.")
    assert (start["clock"], later["clock"]) == ("0.00 s", "2.00 s")
    assert start["places"][0] == start["places"][1]
    assert np.subtract(later["places"][0], start["places"][0]) == pytest.approx([0, 2], abs=0.02)
    assert len({each["picture"] for each in [later, *thinned]}) == 4


def test_names_stay_text(command, save_policy, tmp_path):
    if os.name == "nt":
        pytest.skip("Windows allows no such file name")
    Path(f"{HOSTILE}.wkt").write_text("POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0))")
    options = ["--set", f"level={HOSTILE}.wkt", "--set", "time_limit=1", "--episodes", 1, "--report", "r.html"]
    assert command("eval", "level", "-c", save_policy(HOSTILE), "-c", "orca", *options)[0] == 0
    assert HOSTILE not in Path("r.html").read_text()
    shown, text = browse(tmp_path / "r.html"), html.escape(HOSTILE, quote=False)
    assert shown.count("<canvas") == 2
    assert (
        f">{text}</td>" in shown
        and f">{text}</span>" in shown
        and f"<title>level (level={text}" in shown.replace("time_limit=1.0, ", "")
    )


def test_a_robot_that_leaves_is_still_drawn_at_its_failure(command, tmp_path):
    command("eval", "doorway", "-c", "straight", "--episodes", 1, "--report", "r.html")
    assert re.search(r'data-robot="[\d.]+,[\d.]+"', browse(tmp_path / "r.html"))


def test_a_page_that_is_full_says_what_it_left_out(command, monkeypatch):
    monkeypatch.setattr(report, "REPLAY_BYTES", 20_000)
    command("eval", "circle-crossing", "-c", "straight", "--episodes", 30, "--report", "r.html")
    page = Path("r.html").read_text()
    replays = scenes_of(page)[0]["replays"]
    assert 0 < len(json.dumps(replays, separators=(",", ":"))) < 20_100
    assert f"room for {len(replays)} of the" in page
