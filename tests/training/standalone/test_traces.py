"""TraceBot in JavaScript and in C, given the scenes and the answers that TracePilot had."""

import shutil
import subprocess

import numpy as np
import pytest

from tests.agents.pilot.test_traces import UP_AND_OVER, YARD
from tests.agents.pilot.yard import BODY, BOXES, LAVA
from tests.training.standalone.runtimes import HERE, LANGUAGES, SANITIZERS, WARNINGS, export, tool


@pytest.fixture(scope="module", params=LANGUAGES)
def program(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "js":
        export("general", folder / "bot.mjs")
        return [tool("node"), shutil.copy(HERE / "traces.mjs", folder)]
    export("general", folder / "bot.h")
    words = ["-I", folder, HERE / "traces.c", "-lm", "-o", folder / "traces"]
    subprocess.run([tool("gcc"), "-std=c99", "-O1", *WARNINGS, *SANITIZERS, *words], check=True)
    return [folder / "traces"]


def run(program, scenes, budget=10**6, fault=0):
    numbers = [budget, fault, *LAVA, len(BOXES), *BOXES.ravel()]
    for scene in scenes:
        numbers += [*np.ravel([scene[name] for name in ("position", "velocity", "goal", "waypoint")])]
        numbers += [len(scene["discs"]), *np.ravel(scene["discs"])]
    return subprocess.run(program, input=" ".join(map(str, numbers)), capture_output=True, text=True)


def walkers(step):
    return [(5 - 0.1 * step, -2, 0, 0.3, 1.7, -1, 0, 0), (3, 4.1, 2.6, 0.3, 1.7, 0, 0, 0)]


@pytest.mark.parametrize(
    ("start", "path", "budget"),
    [
        ((-2, 0, 0), [(9, -0.3, 0)], 10**6),
        ((-7, -4.1, 0), [(7, -4, 0)], 10**6),
        ((-7, 0, 0), UP_AND_OVER, 10**6),
        ((6.6, -0.5, 1), [(-1, -4, 0)], 10**6),
        ((-1, -4.1, 0), [(6, -4, 0)], 60),
    ],
)
def test_whole_trips_agree_with_python(program, start, path, budget):
    calls = YARD.walk(YARD.pilot(budget=budget), start, path, discs=walkers)
    scenes, velocities, queries = zip(*calls, strict=True)
    done = run(program, [*scenes, scenes[-1]], budget)
    assert done.returncode == 0, done.stderr
    *answers, resting = np.array(done.stdout.split(), float).reshape(-1, 5)
    assert np.abs(np.array(answers)[:, :3] - velocities).max() < 1e-3 * BODY["max_speed"]
    assert np.array(answers)[:, 3].sum() == pytest.approx(sum(queries), rel=0.1) and resting[3] == 0


@pytest.mark.parametrize("fault", [1, 2, 3], ids=["a sweep of NaN", "a share of 1.5", "a floor of NaN"])
def test_a_bad_answer_is_an_error_or_a_stop(program, fault):
    scene = {"position": (0, 3, 0), "velocity": (0, 0, 0), "goal": (5, 3, 0), "waypoint": (5, 3, 0), "discs": []}
    done = run(program, [scene], fault=fault)
    assert "must return" in done.stderr if done.returncode else done.stdout.split()[:4] == ["0", "0", "0", "-1"]
