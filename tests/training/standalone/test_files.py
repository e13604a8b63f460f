"""The command, and the exported files as a programmer meets them."""

import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from navgym_agents.policy.file import write_policy
from navgym_training.cli import main
from navgym_training.export import standalone
from tests.agents.pilot.handmade import body_of, random_policy
from tests.training.standalone.runtimes import WARNINGS, export, tool

ROOT = Path(__file__).parents[3]
FORMAT_1 = ROOT / "tests" / "fixtures" / "format1"


def output_of(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def run_js(program, policy="general"):
    export(policy, "bot.mjs")
    return output_of(tool("node"), "--input-type=module", "-e", program)


def run_c(program, policy="general", compiler=("gcc", "-std=c99")):
    """The implementation is in a file of its own, unless the program has it."""
    export(policy, "bot.h")
    Path("main.c").write_text(program)
    Path("bot.c").write_text('#include "bot.h"\n#define NAVGYM_IMPLEMENTATION\n#include "bot.h"\n#include "bot.h"\n')
    sources = ["main.c"] + ["bot.c"] * ("NAVGYM_IMPLEMENTATION" not in program)
    subprocess.run([tool(compiler[0]), *compiler[1:], *WARNINGS, *sources, "-lm", "-o", "main"], check=True)
    return output_of("./main")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("language", "run"), [("js", run_js), ("c", run_c)])
def test_the_program_in_the_manual_arrives(language, run):
    crowd, lone = re.findall(f"^```{language}\n(.*?)^```", (ROOT / "docs" / "deployment.md").read_text(), re.M | re.S)
    assert run(crowd).startswith("arrived") and run(lone).startswith("arrived")


@pytest.mark.parametrize(("name", "run"), [("game.mjs", run_js), ("game.c", run_c)])
def test_a_game_written_for_format_1_gets_what_it_got(name, run):
    game = (FORMAT_1 / name).read_text()
    with_margin = re.sub(r"(\.?)dt( =|:) 0\.1", r"\g<0>, \1margin\2 2.5", game)  # the changelog's upgrade step
    for program, tolerance in [(game, 0.2), (with_margin, 0.01)]:
        printed = run(program, FORMAT_1.with_name("format2")).split()
        assert [float(number) for number in printed] == pytest.approx([1, 94.196, 16.121], abs=tolerance)


def test_the_header_is_cpp_too_and_refuses_bad_options():
    program = """
    #include <math.h>
    #include <stdio.h>
    #include "bot.h"
    int main() {
        navgym_options all[] = {
            {1, 2, 0, INFINITY, -1, 0}, {0, 2, 0, 0, 0, 0}, {1, NAN, 0, 0, 0, 0}, {1, 2, -1, 0, 0, 0}};
        for (navgym_options options : all) {
            navgym_bot bot;
            navgym_scene scene = {};
            scene.goal.x = 50;
            bool is_valid = navgym_init(&bot, options);
            double first = navgym_steer(&bot, scene).x;
            navgym_reset(&bot);
            printf("%d%d%d ", is_valid, first != 0, navgym_steer(&bot, scene).x == first);
        }
    }"""
    assert run_c(program, compiler=("g++", "-std=c++11")).split() == ["111", "001", "001", "001"]


def test_c_calls_nothing_but_arithmetic():
    export("general", "bot.h")
    subprocess.run([tool("gcc"), "-xc", "-DNAVGYM_IMPLEMENTATION", "-fno-stack-protector", "-c", "bot.h"], check=True)
    called = {line.split()[-1].lstrip("_") for line in output_of(tool("nm"), "-u", "bot.o").splitlines()}
    arithmetic = {"sqrt", "sqrtf", "hypot", "exp", "log", "floor", "cos", "sin", "tan"}
    assert called <= {*arithmetic, "memset", "memcpy", "memmove", "GLOBAL_OFFSET_TABLE_"}


def test_javascript_names_a_bad_argument():
    program = """
    import { Bot } from "./bot.mjs";
    const body = { radius: 1, maxSpeed: 2 }, place = { position: [0, 0], goal: [9, 9] };
    for (const [options, scene] of [
      [{ radius: 1 }], [{ ...body, dt: NaN }], [{ ...body, margin: -1 }], [{ radius: 1, max_speed: 2 }],
      [body, { position: { x: 0, y: 0 } }], [body, { ...place, segments: [0, 0, 1, 1] }],
      [body, { ...place, discs: [[1, 1]] }],
    ]) try { new Bot(options).steer(scene); } catch (error) { console.log(error.message); }"""
    named = ["maxSpeed", "dt", "margin", "max_speed", "position", "segment", "disc"]
    assert all(name in line for name, line in zip(named, run_js(program).splitlines(), strict=True))


def test_javascript_refuses_what_it_would_ignore_or_misread_and_then_goes_on():
    program = """
    import { Bot, Crowd } from "./bot.mjs";
    const body = { radius: 1, maxSpeed: 2 }, order = { position: [0, 0], goal: [9, 9] }, crowd = new Crowd();
    crowd.add(body);
    for (const call of [
      () => new Crowd({ step: 1 }), () => crowd.add({ ...body, weight: 2 }), () => crowd.set(0, { hold: 1 }),
      () => crowd.steer({ bots: [order], walls: [] }), () => crowd.steer({ bots: [{ ...order, target: [1, 1] }] }),
      () => crowd.steer({ bots: [order, order] }), () => crowd.steer({ bots: [{ ...order, goal: [0, 0, 9] }] }),
      () => crowd.steer({ bots: [order], segments: [[0, 0, 0, 1, 0, 1]] }),
      () => crowd.steer({ bots: [order], discs: [[0, 0, 0, 1]] }),
      () => new Bot(body).steer({ ...order, walls: [] }), () => new Bot(body).steer({ ...order, velocity: [0, 0, 1] }),
    ]) try { call(); console.log("accepted"); } catch (error) { console.log(`${error}`); }
    console.log(crowd.steer({ bots: [order] })[0][0] > 0);"""
    *lines, goes_on = run_js(program).splitlines()
    named = ["step", "weight", "hold", "walls", "target", "bots", "goal", "segment", "disc", "walls", "velocity"]
    assert all(line.startswith("TypeError") and name in line for name, line in zip(named, lines, strict=True))
    assert goes_on == "true"


def test_the_fan_is_in_the_callers_units_and_its_best_score_is_the_way_taken():
    program = """
    import { Bot } from "./bot.mjs";
    const bot = new Bot({ radius: 15, maxSpeed: 120, margin: 0 });
    const scene = { position: [0, 0], goal: [0, 900], segments: [[-20, 100, 90, 100]], discs: [[95, 0, 5, -120, 0]] };
    console.log(JSON.stringify([bot.fan(scene), bot.steer(scene)]));"""
    fan, (vx, vy) = json.loads(run_js(program))
    ahead, right = fan[0], fan[len(fan) * 3 // 4]
    assert [*ahead["direction"], ahead["still"]] == pytest.approx([0, 1, 85])
    assert [right["still"], right["moving"]] == pytest.approx([75, 37.5])
    ((x, y),) = [ray["direction"] for ray in fan if ray["score"] == 1]
    assert x * vx + y * vy >= 0.8 * (vx**2 + vy**2) ** 0.5


REFUSED = {
    "general-diffdrive": (None, "its drive is differential"),
    "general-robot": (None, "its drive is wheeled"),
    "orca": (None, "not a learned policy"),
    "wanderer.safetensors": (random_policy(actions=1), "only wanders"),
    "large.safetensors": (random_policy(), "the limit is 1,000"),
    "odd.safetensors": (replace(random_policy(sensor="still"), body=body_of("holonomic", dt="0; }")), "The dt of"),
}


@pytest.mark.parametrize("name", REFUSED)
@pytest.mark.parametrize("out", ["bot.mjs", "bot.h", "bot.html"])
def test_other_policies_are_refused_by_name(name, out, capsys, monkeypatch):
    policy, reason = REFUSED[name]
    if policy:
        write_policy(policy, name)
    if name.startswith("large"):
        monkeypatch.setattr(standalone, "MAX_WEIGHTS", 1000)
    assert main(["export", name, "--out", out]) == 2
    complaint = capsys.readouterr().err
    assert name in complaint and reason in complaint and not Path(out).exists()


def test_an_unknown_ending_is_explained_and_the_policy_is_never_replaced(capsys):
    assert main(["export", "general", "--out", "bot.txt"]) == 2
    assert ".mjs, .h, .html or .onnx" in capsys.readouterr().err
    write_policy(random_policy(), "policy.h")
    before = Path("policy.h").read_bytes()
    assert main(["export", "./policy.h", "--out", "policy.h"]) == 2 and Path("policy.h").read_bytes() == before
