import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from navgym_training.export import dataset

minari = pytest.importorskip("minari")

FIXTURES = Path(__file__).parents[2] / "fixtures" / "format1"


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))


def check_replay(loaded):
    env = loaded.recover_environment()
    for episode, about in zip(loaded, loaded.storage.get_episode_metadata(range(len(loaded))), strict=True):
        first, _ = env.reset(seed=int(about["seed"]))
        observations, rewards, terminated, truncated, infos = zip(*map(env.step, episode.actions), strict=True)
        assert np.array([first, *observations]) == pytest.approx(episode.observations, abs=1e-5)
        assert rewards == pytest.approx(episode.rewards)
        assert (list(terminated), list(truncated)) == (episode.terminations.tolist(), episode.truncations.tolist())
        assert episode.infos["is_success"][-1] == infos[-1]["is_success"]
        assert all(action in env.action_space for action in episode.actions)


@pytest.mark.parametrize(
    "words",
    [
        "circle-crossing -c orca:margin=0.2 --set noise=0.02",
        "circle-crossing -c general --set observation=neighbours --set actions=discrete --set detailed_info=true",
        "swap -c rvo --set agents=3 --set drive=differential --set time_limit=3",
        "level -c straight --set level=castle.toml --set time_limit=2",
    ],
)
def test_replaying_a_datasets_actions_gives_its_observations(command, monkeypatch, words):
    Path("castle.toml").write_bytes((FIXTURES / "level.toml").read_bytes())
    status, printed = command("record", *words.split(), "--episodes", 3)
    [name] = minari.list_local_datasets()
    monkeypatch.chdir("datasets")
    loaded = minari.load_dataset(name)
    assert status == 0 and repr(name) in printed and loaded.total_episodes == 3
    assert len({episode.observations[0].tobytes() for episode in loaded}) == 3
    check_replay(loaded)


def test_the_actions_are_the_controllers(command):
    command("record", "circle-crossing", "-c", "straight", "--set", "walkers=0", "--episodes", 1, "--out", "datasets")
    [episode] = minari.load_dataset("navgym/circle-crossing/straight-v0")
    assert episode.actions == pytest.approx(np.tile([1, 0], (31, 1)), abs=1e-6)


@pytest.mark.parametrize(("sensor", "size"), [("laser", 43), ("scan", 75)])
def test_a_teacher_acts_on_its_own_fan_whatever_is_saved(command, sensor, size):
    for name in ("walk", sensor):
        words = ["--set", f"sensor={name}", "--episodes", 1, "--dataset", f"{name}-v0"]
        assert command("record", "circle-crossing", "-c", "general", *words)[0] == 0
    [true], [student] = minari.load_dataset("walk-v0"), minari.load_dataset(f"{sensor}-v0")
    assert student.observations.shape[1] == size and not np.array_equal(student.observations, true.observations)
    assert np.array_equal(student.actions, true.actions)


def test_a_dataset_of_the_first_format_still_replays(monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(FIXTURES))
    check_replay(minari.load_dataset("dataset-v0"))


def test_a_dataset_is_never_replaced_or_left_half_written(command, monkeypatch):
    words = ("record", "circle-crossing", "-c", "orca", "--episodes", 2, "--dataset")
    assert command(*words, "first-v0")[0] == 0
    status, printed = command(*words, "first-v0", "--episodes", 1)
    assert status == 2 and "already" in printed and minari.load_dataset("first-v0").total_episodes == 2

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(dataset, "_metadata", interrupt)
    assert command(*words, "second-v0")[0] == 130
    assert [path.name for path in Path("datasets").iterdir()] == ["first-v0"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("swap -c orca --dataset ../out-v0", "Minari id"),
        ("swap -c orca --dataset plain", "Minari id"),
        ("swap -c orca --episodes 1e9", "episodes must be"),
        ("swap -c orca --set raduis=1", "Did you mean 'radius'"),
        ("robot-circle -c general", "holonomic drive"),
    ],
)
def test_bad_input_is_refused(command, words, complaint):
    status, printed = command("record", *words.split())
    assert status == 2 and complaint in printed and not minari.list_local_datasets()


RECORD = [sys.executable, "-m", "navgym_training", "record", "circle-crossing", "-c", "orca", "--out", "out"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_is_one_line_and_leaves_nothing(tmp_path):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    subprocess.run([*RECORD[:-1], "warm", "--episodes", "1"], cwd=tmp_path, check=True)  # so that no kernel is saved
    done = subprocess.run([*RECORD, "--episodes", "40"], cwd=tmp_path, capture_output=True, text=True, preexec_fn=limit)
    assert done.returncode == 2 and done.stderr.splitlines()[-1].endswith("File too large.")
    assert len(done.stderr.splitlines()) < 4 and not any(path.is_file() for path in (tmp_path / "out").rglob("*"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGKILL"])
def test_a_killed_recording_leaves_no_draft(name, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    command = [*RECORD, "--episodes", "5000"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        while process.poll() is None and not any(scratch.rglob("main_data.hdf5")):
            time.sleep(0.05)
        time.sleep(2)  # so that it is writing
        process.send_signal(getattr(signal, name))
    assert process.returncode and [path.name for path in (tmp_path / "out").rglob("*")] == ["navgym", "circle-crossing"]
    assert any(scratch.iterdir()) == (name == "SIGKILL")
