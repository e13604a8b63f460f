"""The examples that train, each for a moment."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import navgym_training
from navgym.envs.vector import NavVectorEnv
from navgym_agents import load_controller
from navgym_training.learning.run_folder import RunFolder

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    """Runs an example on few levels and few cases, and returns its variables and what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    make, evaluate = NavVectorEnv.__init__, navgym_training.evaluate
    monkeypatch.setattr(NavVectorEnv, "__init__", lambda *given, **more: make(*given, **more | {"levels": 8}))
    monkeypatch.setitem(vars(navgym_training), "evaluate", lambda *given, **_: evaluate(*given, episodes=4))

    def run_example(name, *words):
        monkeypatch.setattr(sys, "argv", [name, *words])
        return runpy.run_path(str(EXAMPLES / name), run_name="__main__"), capsys.readouterr().out

    return run_example


def test_single_file_ppo_learns_to_head_for_the_goal(run):
    names, _ = run("ppo.py", "swap", "8e4")
    observations = names["env"].reset(seed=1)[0]
    actions = load_controller("ppo.safetensors")(observations)
    assert actions == pytest.approx(names["actor"](torch.tensor(observations)).clamp(-1, 1).detach(), abs=1e-5)
    assert actions[:, 0].mean() > 0.15


def test_stock_ppo_ends_as_onnx(run):
    onnxruntime = pytest.importorskip("onnxruntime")
    names, printed = run("sb3_to_onnx.py", "1")
    seen, session = names["env"].get_original_obs(), onnxruntime.InferenceSession("sb3.onnx")
    expected, _ = names["model"].predict(names["env"].normalize_obs(seen), deterministic=True)
    assert session.run(None, {session.get_inputs()[0].name: seen})[0] == pytest.approx(expected, abs=1e-3)
    assert "PPO minus" in printed


def test_attention_ignores_the_order_of_neighbours(run):
    names, printed = run("attention.py", "1")
    model = names["model"]
    observations = model.get_env().reset()
    reordered = np.hstack([np.roll(observations[:, :-11], 7, axis=1), observations[:, -11:]])
    first, second = (model.predict(each, deterministic=True)[0] for each in (observations, reordered))
    assert first == pytest.approx(second, abs=1e-5) and first.std(axis=0).min() > 1e-4
    assert "attention observes neighbours:k=5" in printed


def test_the_clone_comes_near_its_teacher(run):
    pytest.importorskip("minari")
    names, printed = run("clone_orca.py", "6", "60")
    actions = names["actions"].numpy()
    error = np.abs(load_controller("clone.safetensors")(names["observations"].numpy()) - actions).mean()
    assert error < 0.6 * np.abs(actions - actions.mean(axis=0)).mean()
    assert "clone.safetensors minus" in printed


def test_a_recurrent_network_trains_resumes_is_scored_and_exports(run, monkeypatch):
    onnxruntime = pytest.importorskip("onnxruntime")
    monkeypatch.syspath_prepend(EXAMPLES)
    saves, save = [], RunFolder.save_checkpoint

    def interrupt_once(folder, arrays, progress):
        save(folder, arrays, progress)
        saves.append(progress.steps)
        if len(saves) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(RunFolder, "save_checkpoint", interrupt_once)
    monkeypatch.setattr("navgym_training.learning.trainer.CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        run("recurrent.py", "3e4")
    names, printed = run("recurrent.py", "3e4")
    assert saves == [16384, 32768] and "runs/gru:network=recurrent:Gru minus" in printed

    policy, session = load_controller(names["policy"]), onnxruntime.InferenceSession("gru.onnx")
    seen, memory, actions = np.full((1, 43), 0.7, np.float32), np.zeros((1, 64), np.float32), []
    for _ in range(3):
        action, memory = session.run(None, {"observation": seen, "memory": memory})
        actions.append(policy(seen))
        assert actions[-1] == pytest.approx(action, abs=1e-5)
    policy.reset()
    assert np.array_equal(policy(seen), actions[0]) and not np.array_equal(actions[1], actions[0])
