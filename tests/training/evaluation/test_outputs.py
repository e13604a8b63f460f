"""Tables and plots as files, and what happens when one cannot be written."""

import csv
import errno
import os
import pickle
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import navgym
from navgym.scenarios.registry import SCENARIOS, make_scenario
from navgym.sim.case import Walkers
from navgym.sim.pool import CasePool
from navgym.sim.simulation import Simulation
from navgym_training import evaluate, read_result
from navgym_training.evaluation import suite
from navgym_training.evaluation.figures import OWN
from navgym_training.evaluation.plot_labels import COLOURS, plot_labels
from navgym_training.evaluation.table_files import table_text

EVAL = ("eval", "circle-crossing", "-c", "orca", "-c", "straight", "--episodes", 6)
AWKWARD = r"[a]|*b* <i>_100% & \input{c} $d$"


def test_each_kind_of_table_holds_the_figures(command):
    for name in ("t.csv", "t.md", "t.tex"):
        assert command(*EVAL, "--table", name, "--json", "r.json")[0] == 0
    result = read_result("r.json")["results"][0]
    low, high = result["intervals"]["success"]
    row, _ = csv.DictReader(Path("t.csv").read_text().splitlines())
    saved = [float(row[name]) for name in ("success", "success_low", "success_high", "time")]
    assert row["controller"] == "orca" and saved == pytest.approx([result["success"], low, high, result["time"]], 1e-5)
    cell = f"{result['success']:.3f} [{low:.3f}, {high:.3f}]"
    assert f"| orca | state | {cell} |" in Path("t.md").read_text()
    assert f"orca & state & {cell} &" in Path("t.tex").read_text()


def test_a_label_stays_text_in_every_table():
    evaluation = evaluate("circle-crossing", {AWKWARD: "orca", "=a\nb": "straight"}, episodes=2)
    markdown, latex = (table_text(name, [evaluation]) for name in ("t.md", "t.tex"))
    heading, _, first, second = markdown.split("\n\n")[1].splitlines()
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in (heading, first, second)}) == 1
    assert first.startswith(r"| \[a\]\|\*b\* \<i\>\_100% \& \\input{c} \$d\$ |")
    assert r"{[}a{]}\textbar{}{*}b{*} \textless{}i\textgreater{}\_100\% \& \textbackslash{}input\{c\} \$d\$ &" in latex
    assert "'=a" in table_text("t.csv", [evaluation])


@pytest.mark.parametrize("order", [1, -1])
def test_the_verdict_names_the_winner_and_stays_text(order):
    def verdict(*controllers, **options):
        evaluation = evaluate("circle-crossing", dict(controllers[::order]), episodes=12, **options)
        return table_text("t.md", [evaluation]).split("\n\n")[2].split(" | ")[-1]

    assert verdict(("<a>", "general"), ("b", "straight")) == r"\<a\> succeeds more often |"
    assert verdict(("a", "orca:arrival_time=4"), ("b", "straight"), walkers=0) == "b is faster |"


def test_long_names_stay_apart_in_plots():
    names = [f"{'runs/' * count}lr={rate}{'/seed' * count}" for count in (4, 20) for rate in (1, 2)]
    shown = [label.wrapped() for label in plot_labels(names).values()]
    assert len(set(shown)) == 4 and [text.replace("\n", "") for text in shown[:2]] == names[:2]
    assert max(len(line) for text in shown for line in text.splitlines()) <= 22


def test_a_controller_keeps_its_colour_in_a_row_that_lacks_another(command, monkeypatch):
    monkeypatch.setattr(suite, "STANDARD", [suite.SuiteRow("row", "circle-crossing", {"drive": "differential"})])
    assert command("eval", "suite", "-c", "general", "-c", "straight", "--episodes", 1, "--plots", "p.svg")[0] == 0
    assert [colour in Path("p-row-arrivals.svg").read_text() for colour in COLOURS[:2]] == [False, True]


@pytest.mark.parametrize("name", sorted(SCENARIOS.entries))
def test_every_figure_of_a_shipped_scenario_is_explained(name):
    scenario = make_scenario(name)
    if type(scenario).__module__.startswith("navgym."):
        simulation = Simulation(CasePool(scenario.cases("test", [0])), 1)
        simulation.reset(np.zeros(1, int), np.zeros(1, int))
        assert set(simulation.task.figures()) == set(OWN.get(name, ()))


def test_each_plot_is_its_own_file(command, monkeypatch):
    assert command(*EVAL, "--plots", "figures/a.svg")[0] == 0
    titles = {"outcomes": "Outcomes", "arrivals": "Share that", "paired-success": "Success", "paired-time": "Seconds"}
    for name, title in titles.items():
        text = "".join(ElementTree.parse(f"figures/a-{name}.svg").getroot().itertext())
        assert [other for other in titles.values() if other in text] == [title]
    monkeypatch.setattr(suite, "STANDARD", [suite.SuiteRow("crossing, empty", "circle-crossing", {"walkers": 0})])
    assert command("eval", "suite", "-c", "straight", "--episodes", 2, "--plots", "b.pdf", "--table", "b.md")[0] == 0
    pages = {path.name: path.read_bytes()[:5] for path in Path().glob("*.pdf")}
    assert pages == {"b-crossing-empty-outcomes.pdf": b"%PDF-", "b-crossing-empty-arrivals.pdf": b"%PDF-"}


@pytest.mark.parametrize("words", [("--table", "t.txt"), ("--plots", "p.png"), ("--table", "t.csv", "--csv", "t.csv")])
def test_a_bad_output_is_refused(command, words):
    status, printed = command(*EVAL, *words)
    assert status == 2 and words[1] in printed and "test cases" not in printed


@pytest.mark.parametrize("flag", ["--json", "--csv", "--report", "--table"])
@pytest.mark.parametrize("source", ["castle.toml", "ahead.safetensors"])
def test_no_output_replaces_an_input(command, save_policy, flag, source):
    Path("castle.toml").write_bytes((Path(__file__).parents[2] / "fixtures" / "format1" / "level.toml").read_bytes())
    words, before = ["level", "--set", "level=castle.toml", "-c", save_policy()], Path(source).read_bytes()
    os.link(source, "link.csv")
    status, printed = command("eval", *words, "--episodes", 1, flag, "link.csv")
    assert status == 2 and "reads it" in printed and Path("link.csv").read_bytes() == before


def test_one_full_disk_loses_no_other_output(command, monkeypatch):
    replace = Path.replace

    def replace_unless_json(draft, target):
        if target.suffix == ".json":
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace_unless_json)
    status, printed = command(*EVAL, "--json", "r.json", "--csv", "r.csv", "--table", "t.md")
    assert status == 2 and "r.json: No space left" in printed
    assert sorted(path.name for path in Path().iterdir()) == ["r.csv", "t.md"]


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize("name", ["model.zip", "model.pt"])
def test_a_pickle_is_not_opened(command, name):
    Path(name).write_bytes(pickle.dumps(MakesAFolder()))
    status, printed = command("eval", "circle-crossing", "-c", name)
    assert status == 2 and "save_policy" in printed and not Path("unpickled").exists()


def test_standing_collisions_and_shields_are_reported():
    def stand_still(observations):
        return observations[:, :2] * 0

    class InTheWay(navgym.Scenario):
        walkers_see_robot = False

        def case(self, draw):
            walkers = Walkers(starts=np.array([[2.0, 0]]), tours=np.array([[[-5.0, 0]]]), speeds=np.ones(1), radius=0.3)
            return navgym.Case(starts=(0, 0), goals=(0, 3), walkers=walkers)

    evaluation = evaluate(InTheWay(), [stand_still, "straight:shield=true"], episodes=2)
    results = evaluation.summary["results"]
    assert [(result["standing_collision"], result["shield"]) for result in results] == [(1, False), (0, True)]
    assert evaluation.summary["own_figures"] == [] and '"standing" is the part of collision' in str(evaluation).replace(
        "\n", " "
    )
    assert "standing" not in str(evaluate(InTheWay(), "straight", episodes=1))


def test_a_scenarios_notes_are_in_every_output():
    class Noted(navgym.Scenario):
        notes = ("Grey was taken as unknown.",)

        def case(self, draw):
            return navgym.Case(starts=(0, 0), goals=(1, 0))

    evaluation = evaluate(Noted(), "straight", episodes=1)
    assert evaluation.summary["notes"] == list(Noted.notes)
    assert all(Noted.notes[0] in text for text in (str(evaluation), table_text("t.md", [evaluation])))
