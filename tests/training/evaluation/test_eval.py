import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely

import navgym
from navgym_training.evaluation import evaluate, read_result, scoring, suite

SAVED_RESULT = Path(__file__).parents[2] / "fixtures" / "format1" / "result.json"


class Lanes(navgym.Scenario):
    """Walking straight arrives in case 0, and meets a wall, lava and a pit in cases 1 to 3."""

    def case(self, draw):
        kind, height = [("floor", 0), ("wall", None), ("hazard", None), ("floor", -5)][draw.index % 4]
        level = navgym.Level(shapely.box(0, 0, 10, 10), [navgym.Region(kind, shapely.box(4, 4, 6, 6), height)])
        return navgym.Case(level=level, starts=[1, 5], goals=[8.95, 5])


def stand_still(observations):
    return np.zeros((len(observations), 2))


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_every_outcome_is_counted_once():
    walker, idler = evaluate(Lanes(), ["straight", stand_still], episodes=4).summary["results"]
    shares = ("success", "collision", "hazard", "fall", "timeout")
    assert [walker[name] for name in shares] == [0.25, 0.75, 0.25, 0.25, 0]
    assert (walker["time"], walker["path_length"]) == pytest.approx((7.7, 7.7))
    assert (idler["controller"], idler["timeout"], idler["time"]) == ("stand_still", 1, None)


def test_orca_does_as_rvo2_does_on_the_crossing(shared_data):
    with open(shared_data / "circle_crossing_orca.tsv") as file:
        expected = [row["outcome"] for row in csv.DictReader(file, delimiter="\t")]
    evaluation = evaluate("circle-crossing", ["orca"])
    assert sum(row["outcome"] == outcome for row, outcome in zip(evaluation.rows(), expected, strict=True)) >= 490
    result = evaluation.summary["results"][0]
    assert (result["success"], result["collision"]) == pytest.approx((0.424, 0.570), abs=0.01)
    assert result["time"] == pytest.approx(10.86, abs=0.1)


def test_the_table_the_json_and_the_csv_agree(command, save_policy):
    policy = save_policy("=1+1")
    words = ["-c", "orca", "-c", policy, "--episodes", 60, "--first-case", 7, "--json", "r.json", "--csv", "r.csv"]
    status, printed = command("eval", "circle-crossing", *words)
    saved, rows = read_result("r.json"), rows_of("r.csv")
    assert status == 0
    assert [saved[key] for key in ("format", "scenario", "episodes", "world")] == [1, "circle-crossing", 60, "pymunk"]
    assert [result["controller"] for result in saved["results"]] == ["orca", "=1+1"]
    for result, name in zip(saved["results"], ["orca", "'=1+1"], strict=True):
        own = [row for row in rows if row["controller"] == name]
        times = [float(row["time"]) for row in own if row["outcome"] == "success"]
        assert [int(row["case"]) for row in own] == list(range(7, 67))
        assert (result["success"], result["time"]) == pytest.approx(
            (len(times) / 60, np.mean(times) if times else None)
        )
        assert f"{result['success']:.3f} [" in printed
    assert saved["paired"][0]["success"] == pytest.approx(
        saved["results"][0]["success"] - saved["results"][1]["success"]
    )
    assert "distances + velocities" in printed and "=1+1 minus" in printed and "succeeds more often" in printed


def test_an_episode_succeeds_when_all_its_robots_do():
    evaluation = evaluate("swap", ["straight"], episodes=12, vary={"agents": [2, 5]}, world="batched")
    outcomes = [[row["outcome"] for row in evaluation.rows() if row["case"] == case] for case in range(12)]
    result = evaluation.summary["results"][0]
    assert result["episode_success"] == np.mean([set(each) == {"success"} for each in outcomes])
    assert result["success"] == np.mean([outcome == "success" for each in outcomes for outcome in each])
    assert 0 < result["episode_success"] < result["success"] and result["extra_time"] < 0.11
    assert evaluation.summary["world"] == "batched"


def test_results_do_not_depend_on_the_number_of_workers(command):
    for workers in (1, 2):
        words = ["-c", "rvo", "--episodes", 110, "--workers", workers, "--csv", f"{workers}.csv"]
        assert command("eval", "circle-crossing", *words)[0] == 0
    assert Path("1.csv").read_text() == Path("2.csv").read_text()


def test_validation_cases_are_other_cases():
    test, validation = (
        evaluate("circle-crossing", "orca", episodes=5, split=split) for split in ("test", "validation")
    )
    assert list(test.rows()) != list(validation.rows()) and validation.summary["split"] == "validation"


def test_no_barn_world_is_played_twice(shared_data):
    options = {"data": shared_data / "barn", "world": "batched"}
    assert evaluate("barn", "straight", first_case=48, episodes=9, **options).summary["episodes"] == 2
    with pytest.raises(navgym.NavgymError, match="test cases only"):
        evaluate("barn", "straight", split="validation", **options)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("obstacle -c orca", "Did you mean 'obstacles'"),
        ("swap -c orca-tuned -c orcaa", "Did you mean 'orca'"),
        ("swap -c orca:margn=1", "Did you mean 'margin'"),
        ("robot-circle -c ahead.safetensors", "holonomic drive"),
        ("swap -c ahead.safetensors --set rays=8", "rays=8"),
        ("swap -c numpy:ravel", "numpy:ravel: Actions must have shape"),
        ("level -c orca --set level=absent.toml", "absent.toml"),
        ("swap -c orca --json .", "folder"),
        ("swap -c orca --csv ahead.safetensors/r.csv", "Cannot write"),
        ("swap -c orca --csv r --report r", "two outputs"),
        ("swap -c orca --episodes 1e9", "episodes must be"),
        ("suite -c orca --set data=.", "holds none of"),
    ],
)
def test_bad_input_is_refused_before_the_long_work(command, save_policy, monkeypatch, words, complaint):
    save_policy()
    monkeypatch.setattr(scoring, "carry_out", lambda *_, **__: pytest.fail("the work began"))
    status, printed = command("eval", *words.split())
    assert status == 2 and complaint in printed


def test_eval_never_imports_torch(tmp_path, save_policy):
    words = ["eval", "circle-crossing", "-c", save_policy(), "--episodes", "2"]
    code = f"import sys, navgym_training.cli as cli; sys.exit(cli.main({words}) or 'torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


def test_the_suite_shows_a_dash_where_a_controller_does_not_fit(command, save_policy, monkeypatch):
    monkeypatch.setattr(suite, "STANDARD", [row for row in suite.STANDARD if row.label.endswith("-circle")][:1])
    suite.STANDARD.append(suite.SuiteRow("circle-crossing", "circle-crossing", {}))
    Path("data/pedestrians/eth_ucy").mkdir(parents=True)
    lines = [f"{10 * frame} {person} {0.4 * frame} {person}" for frame in range(30) for person in range(6)]
    Path("data/pedestrians/eth_ucy/street.txt").write_text("\n".join(lines))
    words = ["-c", save_policy(), "-c", "straight", "--episodes", 2, "--json", "r.json", "--report", "r.html"]
    status, printed = command("eval", "suite", *words, "--set", "data=data")
    cells = {line.split()[0]: line.split()[1:] for line in printed.splitlines() if line}
    assert status == 0
    assert cells["robot-circle"] == ["2", "-", "0.000", "1.000", "-"]
    assert cells["circle-crossing"][1:4] == cells["circle-crossing"][4:]
    assert [(row["row"], len(row["results"])) for row in read_result("r.json")["scenarios"]] == [
        ("robot-circle", 1),
        ("circle-crossing", 2),
        ("replay street", 2),
    ]
    assert Path("r.html").read_text().count('class="plots"') == 3


def test_a_result_saved_by_the_first_version_still_opens(tmp_path):
    source = SAVED_RESULT
    (tmp_path / "resaved.json").write_text(source.read_text().replace("\n", "\r\n"), "utf-8-sig")
    assert read_result(source)["results"][0]["success"] == 0.424
    assert read_result(tmp_path / "resaved.json") == read_result(source)


@pytest.mark.parametrize(
    ("saved", "complaint"),
    [
        ({"format": 2}, "upgrade"),
        ([], "no format number"),
        ({"format": 1, "scenario": "a", "results": [{}]}, "damaged"),
    ],
)
def test_a_file_that_is_no_result_is_refused(tmp_path, saved, complaint):
    (tmp_path / "r.json").write_text(json.dumps(saved))
    with pytest.raises(navgym.NavgymError, match=complaint):
        read_result(tmp_path / "r.json")


def test_a_corrupted_result_opens_or_is_refused_clearly(tmp_path):
    whole, rng, refused = SAVED_RESULT.read_bytes(), np.random.default_rng(0), 0
    for _ in range(200):
        start = rng.integers(len(whole))
        (tmp_path / "r.json").write_bytes(
            whole[:start] + rng.bytes(rng.integers(3)) + whole[start + rng.integers(40) :]
        )
        try:
            assert read_result(tmp_path / "r.json")["format"] == 1
        except navgym.NavgymError:
            refused += 1
    assert refused > 100
