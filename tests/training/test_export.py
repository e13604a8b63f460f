import json
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from navgym_agents.policy.file import write_policy
from navgym_training.cli import main
from navgym_training.export import onnx_file as export
from navgym_training.export.torch_module import load_torch
from tests.agents.pilot.handmade import heading_policy, random_policy, random_scorer

onnxruntime = pytest.importorskip("onnxruntime")
EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "onnx_bot.py"


def exported(policy, folder):
    write_policy(policy, folder / "policy.safetensors")
    assert main(["export", str(folder), "--out", str(folder / "bot.onnx")]) == 0
    return str(folder / "bot.onnx")


POLICIES = {
    "mlp": random_policy(),
    "braked": replace(random_policy(), filters=("brake",)),
    "elu": replace(random_policy(), network=replace(random_policy().network, activation="elu", input_limit=2.0)),
    "scorer": random_scorer(),
}


@pytest.mark.parametrize("policy", POLICIES.values(), ids=POLICIES)
def test_onnx_numpy_and_torch_agree_for_any_batch(policy, tmp_path):
    path = exported(policy, tmp_path)
    model = pytest.importorskip("onnx").load(path)
    assert (model.ir_version, [(each.domain, each.version) for each in model.opset_import]) == (8, [("", 15)])
    assert sorted(file.name for file in tmp_path.iterdir()) == ["bot.onnx", "policy.safetensors"]
    assert b"torch_module.py" not in Path(path).read_bytes()
    session, module = onnxruntime.InferenceSession(path), load_torch(tmp_path)
    for batch in (1, 2, 500):
        observations = np.random.default_rng(batch).uniform(-1, 1, (batch, 75)).astype("f4")
        expected = module(torch.from_numpy(observations)).detach().numpy()
        assert session.run(None, {"observation": observations})[0] == pytest.approx(expected, abs=1e-5)
        assert policy(observations) == pytest.approx(expected, abs=1e-5)
    assert np.abs(expected).max() > 0.95 and np.abs(expected).min() < 0.5


@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"drive": "differential", "sensor": "still", "acceleration": 2.0},
        {"drive": "differential", "sensor": "laser", "actions": 1},
    ],
)
def test_the_example_rebuilds_the_test_vectors(kind, tmp_path):
    bot = runpy.run_path(str(EXAMPLE))["Bot"](exported(random_policy(**kind), tmp_path))
    assert bot.about["format"] == 1 and len(bot.about["test_vectors"]) == 4
    for vector in json.loads(json.dumps(bot.about, allow_nan=False))["test_vectors"]:
        assert bot.observe(vector["scene"]) == pytest.approx(vector["observation"], abs=1e-4)
        assert bot.command(vector["scene"]) == pytest.approx(vector["command"], abs=1e-3)


def test_the_example_drives_without_navgym(tmp_path):
    path = exported(heading_policy("differential"), tmp_path)
    program = (
        "import runpy, sys; sys.modules.update(navgym=None, torch=None); "
        f"runpy.run_path({str(EXAMPLE)!r})['main']({path!r})"
    )
    assert "Arrived" in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout


def test_bad_requests_are_explained_and_write_nothing(tmp_path, capsys, monkeypatch):
    source, out = tmp_path / "policy.safetensors", str(tmp_path / "bot.onnx")
    write_policy(random_policy(), source)
    before = source.read_bytes()
    for arguments, words in ((["orca", "--out", out], "not a learned"), ([str(source), "--out", str(source)], ".onnx")):
        assert main(["export", *arguments]) == 2 and words in capsys.readouterr().err
    monkeypatch.setattr(export, "find_spec", lambda name: None)
    assert main(["export", str(source), "--out", out]) == 2 and ".[export]" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [source] and source.read_bytes() == before


def test_torch_is_imported_only_by_the_call():
    program = "import sys, navgym_training.export.onnx_file; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
