"""The bot that users load is the bot that was scored."""

import json
from pathlib import Path

import numpy as np
import pytest

from navgym import NavgymError
from navgym_agents import Pilot, ScanPilot
from navgym_training import evaluate

BRAKED = Path(__file__).parents[2] / "fixtures" / "format1" / "sweep" / "seed0-4b3c098824"


def played(scenario, controller, **options):
    return evaluate(scenario, [controller], split="validation", world="batched", **options).episodes[0]


@pytest.mark.parametrize(
    ("scenario", "controller", "options", "most_delay"),
    [
        ("open-crowd", "general", {"episodes": 40}, 0.02),
        ("dense-crossing", "general", {"episodes": 10}, 0.02),
        ("obstacles", "general", {"episodes": 10}, 0.02),
        ("obstacles", "general-diffdrive", {"episodes": 6, "drive": "differential"}, 0.02),
        ("doorway", "general", {"episodes": 6}, 0.3),
        ("barn", "general-robot", {"episodes": 10, "robot": "jackal"}, 0.2),  # once it takes two posts for legs
    ],
)
def test_a_pilot_scores_as_plain_eval_does(scenario, controller, options, most_delay, monkeypatch):
    kind, calls = ScanPilot if "robot" in options else Pilot, []
    plain, steer = played(scenario, controller, **options), kind.steer
    monkeypatch.setattr(kind, "steer", lambda *arguments, **told: calls.append(None) or steer(*arguments, **told))
    piloted = played(scenario, controller, through="pilot", **options)
    assert len(calls) > 30 * options["episodes"] and plain.success > 0.85
    assert piloted.success == pytest.approx(plain.success, abs=0.01)
    assert piloted.time == pytest.approx(plain.time, rel=most_delay)


def test_a_turned_and_upside_down_lidar_of_a_holonomic_robot_is_read_rightly():
    lidar = {"mount": [0.1, 0.05, 1.0], "upside_down": True}
    robot = {"drive": "holonomic", "radius": 0.3, "max_speed": 1.0, "lidar": lidar}
    assert played("obstacles", "general", episodes=3, robot=robot, through="pilot").success == 1


def test_ablation_adds_a_row_for_each_filter_and_for_the_weights(command):
    status, printed = command(
        "eval",
        "doorway",
        "-c",
        "general",
        "-c",
        "orca",
        "--ablate",
        "--episodes",
        4,
        "--set",
        "width=1.0",
        "--split",
        "validation",
        "--json",
        "r.json",
    )
    rows = {row["controller"]: row for row in json.loads(Path("r.json").read_text())["results"]}
    assert status == 0 and "general has the filters: shield, dodge" in printed
    assert {name: row["filters"] for name, row in rows.items()} == {
        "general": ["shield", "dodge"],
        "general without shield": [],
        "general without dodge": ["shield"],
        "general with zero weights": ["shield", "dodge"],
        "orca": [],
    }
    assert rows["general"]["collision"] == 0 < rows["general without shield"]["collision"]
    assert rows["general with zero weights"]["time"] != rows["general"]["time"]


def test_an_ablated_row_is_the_controller_with_that_filter_off():
    options = {"episodes": 3, "split": "validation", "world": "batched", "through": "pilot", "time_limit": 8}
    ablated = evaluate("doorway", ["orca"], ablate=True, **options)
    assert [spec.without for spec in ablated.specs] == [None, "arrival", "shield", "dodge"]
    named = evaluate("doorway", ["orca:shield=false"], **options)
    lengths = [episodes.measures["path_length"] for episodes in (*ablated.episodes, *named.episodes)]
    assert np.array_equal(lengths[2], lengths[-1]) and not np.array_equal(lengths[0], lengths[-1])
    assert "through the pilot" in ablated.title and ablated.summary["through"] == "pilot"


def test_a_stored_brake_is_ablated_too():
    specs = evaluate("circle-crossing", [BRAKED], episodes=1, time_limit=1, ablate=True).specs
    assert [spec.controller().brake for spec in specs] == [True, False, True]


@pytest.mark.parametrize(
    ("scenario", "options", "words"),
    [
        ("terrain", {}, "terrain"),
        ("wander", {}, "only turns"),
        ("obstacles", {"noise": 0.05}, "noise"),
        ("rooms", {"guide": "memory"}, "guide=memory"),
    ],
)
def test_what_a_pilot_would_not_heed_is_refused(scenario, options, words):
    with pytest.raises(NavgymError, match=words):
        evaluate(scenario, ["straight"], episodes=1, through="pilot", **options)
