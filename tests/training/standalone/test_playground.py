import math
import re

import numpy as np
import pytest

from navgym_agents.policy.file import write_policy
from tests.agents.pilot.handmade import random_policy
from tests.training.standalone.browser import chromium
from tests.training.standalone.runtimes import export

SCREENS = {"desktop": (1280, 800, False), "phone": (390, 844, True)}
SEEDED = "{ let seed = 1; Math.random = () => (seed = (seed * 16807) % 2147483647) / 2147483647; }"
# Where a point of the world is on the screen.
ON_SCREEN = """(({ x, y }) => {
  const { canvas, corner, scale } = playground.picture, box = canvas.getBoundingClientRect();
  return [box.left + corner.x + x * scale, box.top + corner.y + y * scale];
})"""
PINK_PIXELS = """(({ canvas, pen }) => new Uint32Array(pen.getImageData(0, 0, canvas.width, canvas.height).data.buffer)
  .reduce((count, pixel) => count + (pixel === 0xff9b39e6), 0))(playground.picture)"""


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as opened:
        opened.call("Page.addScriptToEvaluateOnNewDocument", source=SEEDED)
        yield opened


def on_screen(tab, point):
    return np.array(tab.evaluate(f"{ON_SCREEN}({point})"))


def wall_on_screen(tab):
    return np.array([on_screen(tab, f"playground.world.walls[0][{end}]") for end in (0, 1)])


@pytest.mark.parametrize("screen", SCREENS.values(), ids=SCREENS)
def test_every_control_works(tab, screen, tmp_path):
    page, size = export("general", tmp_path / "bot.html"), list(screen[:2])
    assert not re.search(r"(src|href)=|url\(", page.read_text())
    tab.open(page, *screen)
    tab.evaluate("new Promise((done) => setInterval(() => playground.world.ticks > 3 && done(), 20))")
    tab.press("pause")
    assert tab.evaluate("[document.body.parentNode.scrollWidth, document.body.parentNode.scrollHeight]") == size

    counts = "['bots', 'walkers', 'walls'].map((kind) => playground.world[kind].length)"
    before, ticks = tab.evaluate(counts), tab.evaluate("playground.world.ticks")
    for button in ("add-bot", "add-bots", "add-walker", "add-wall"):
        tab.press(button)
    assert np.subtract(tab.evaluate(counts), before).tolist() == [11, 1, 1]

    start, end = wall = wall_on_screen(tab)
    tab.drag(start, start + 10, start + 20)
    assert wall_on_screen(tab) == pytest.approx(wall + np.array([[20], [0]]), abs=0.5)
    middle = (start + 20 + end) / 2
    tab.drag(middle, middle - 20)
    assert wall_on_screen(tab) == pytest.approx(wall - np.array([[0], [20]]), abs=0.5)
    tab.drag(middle - 20, (middle[0], 2))
    assert tab.evaluate(counts)[2] == before[2]

    tab.drag(on_screen(tab, "playground.world.bots[3].position"))
    assert tab.evaluate("playground.world.selected === playground.world.bots[3] && !playground.world.goal")
    assert tab.evaluate(PINK_PIXELS) > 20
    tab.press("show-fan")
    assert tab.evaluate(PINK_PIXELS) == 0 and tab.evaluate("playground.world.ticks") == ticks

    tab.drag(goal := on_screen(tab, "playground.world.freePlace(2)"))
    assert math.dist(on_screen(tab, "playground.world.goal"), goal) < 1
    tab.evaluate("playground.world.walkers = []; for (let tick = 0; tick < 25 * 60; tick++) playground.world.step()")
    gathered = """playground.world.bots.filter(({ status, position: { x, y } }) =>
      status === 'arrived' && Math.hypot(x - playground.world.goal.x, y - playground.world.goal.y) < 4).length"""
    assert tab.evaluate(gathered) >= 12
    tab.press("roam")
    assert tab.evaluate("playground.world.goal") is None
    tab.press("reset")
    assert tab.evaluate(counts) == before and tab.errors == []


def test_an_mlp_has_no_scores_and_its_name_stays_text(tab, tmp_path):
    name = "<img onerror=alert(1)> $script &amp;.safetensors"
    write_policy(random_policy(), tmp_path / name)
    tab.open(export(tmp_path / name, tmp_path / "bot.html"), *SCREENS["desktop"])
    assert tab.evaluate("[document.querySelector('h1 span').textContent, document.images.length]") == [name, 0]
    assert tab.evaluate("document.querySelector('[name=navgym-format]').content") == "1"
    assert tab.evaluate("document.getElementById('score-key').hidden") and tab.errors == []


def opened(tab, tmp_path, screen):
    tab.open(export("general", tmp_path / "bot.html"), *SCREENS[screen])
    tab.press("pause")


def test_twenty_five_bots_get_through_a_door_just_before_their_goal_and_the_key_counts_them(tab, tmp_path):
    opened(tab, tmp_path, "desktop")
    beyond = tab.evaluate("""(() => {
      const { world } = playground, x = 12, y = world.size.y / 2;
      while (world.bots.length < 25) world.addBot();
      world.bots.forEach((bot, at) => (bot.position = { x: x - 2 - Math.floor(at / 5), y: y - 2 + (at % 5) }));
      world.walls = [[{ x, y: 0 }, { x, y: y - 0.6 }], [{ x, y: y + 0.6 }, { x, y: world.size.y }]];
      Object.assign(world, { walkers: [], goal: { x: x + 2, y }, touches: 0 });
      for (let tick = 0; tick < 40 * 60; tick++) world.step();
      return world.bots.filter((bot) => bot.position.x > x).length;
    })()""")
    key = "['moving', 'arrived', 'blocked', 'touches'].map((id) => +document.getElementById(id).textContent)"
    later = f"new Promise((done) => setTimeout(() => done({key}), 1200))"
    assert beyond == 25 and tab.evaluate(later) == [0, 25, 0, 0]
    tab.evaluate("""{
      const { world } = playground;
      world.walkers = [{ position: { x: world.size.x - 3.5, y: 2 }, velocity: { x: 0, y: 0 } }];
      world.bots[0].position = { x: world.size.x - 3, y: 2 };
      world.step();
    }""")
    assert tab.evaluate(later)[3] == 1 and tab.errors == []


def test_a_pinch_leaves_the_goal_and_a_turned_phone_gets_a_turned_floor(tab, tmp_path):
    opened(tab, tmp_path, "phone")
    tab.drag(on_screen(tab, "playground.world.freePlace(2)"))
    goal, (x, y) = tab.evaluate("playground.world.goal"), on_screen(tab, "playground.world.freePlace(2)")
    for kind, spreads in [("Start", [0]), ("Move", [15]), ("Start", [15, -30]), ("Move", [40, -60]), ("End", [])]:
        fingers = [{"x": x, "y": y + spread, "id": finger} for finger, spread in enumerate(spreads)]
        tab.call("Input.dispatchTouchEvent", type=f"touch{kind}", touchPoints=fingers)
        tab.evaluate("new Promise(requestAnimationFrame)")
    assert tab.evaluate("playground.world.goal") == goal

    upright = tab.evaluate("playground.world.size")
    tab.call("Emulation.setDeviceMetricsOverride", width=844, height=390, deviceScaleFactor=3, mobile=True)
    tab.evaluate("new Promise((done) => setTimeout(done, 300))")
    assert tab.evaluate("playground.world.size") == pytest.approx({"x": upright["y"], "y": upright["x"]})
    assert tab.evaluate("playground.world.goal") == pytest.approx({"x": upright["y"] - goal["y"], "y": goal["x"]})
    assert tab.evaluate("document.body.parentNode.scrollHeight") == 390 and tab.errors == []
