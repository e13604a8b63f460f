"""A scheduler and two workers on 127.0.0.1, none of which works in the folder that holds the user's files."""

import json
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from navgym_agents import load_controller
from navgym_training.evaluation import read_result
from navgym_training.workers import cluster as cluster_module

distributed = pytest.importorskip("distributed")

MINE = """
import navgym

class Cautious(navgym.Controller):
    def act(self, team):
        return team.actions_for(0.8 * team.preferred_velocity())
"""
MAP = "image: room.pgm\nresolution: 1\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2\n"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, processes = tmp_path_factory.mktemp("cluster"), {}

    def start(name, program, *words):
        options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", *words]
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *options]
        processes[name] = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)

    try:
        start("scheduler", "scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        for name in ("first", "second"):
            options = ["--nthreads", "1", "--no-nanny", "--name", name, "--local-directory", name]
            start(name, "worker", "--scheduler-file", "scheduler.json", *options)
        deadline = time.monotonic() + 120
        while not (folder / "scheduler.json").exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        time.sleep(0.2)
        address = json.loads((folder / "scheduler.json").read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield address, client, processes
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


@pytest.fixture
def users_files(command, save_policy, monkeypatch):
    Path("room.pgm").write_bytes(b"P5 8 8 255\n" + bytes(0 if cell == 27 else 255 for cell in range(64)))
    Path("room.yaml").write_text(MAP)
    Path("my_bots.py").write_text(MINE)
    monkeypatch.syspath_prepend(Path.cwd())
    yield save_policy()
    sys.modules.pop("my_bots", None)


def test_a_worker_may_die_and_files_travel_with_the_job(cluster, command, users_files):
    address, client, processes = cluster

    workers = client.scheduler_info()["workers"]
    [first] = (place for place, worker in workers.items() if worker["name"] == "first")

    def kill_a_busy_worker():
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            if any(key.startswith("navgym-job") for key in client.processing()[first]):
                return processes["first"].kill()
            time.sleep(0.05)

    words = ["eval", "level", "--set", "level=room.yaml", "-c", users_files, "-c", "my_bots:Cautious", "--episodes", 60]
    assert command(*words, "--workers", 1, "--csv", "here.csv")[0] == 0
    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    assert command(*words, "--cluster", address, "--csv", "there.csv", "--json", "there.json")[0] == 0
    killer.join()
    assert processes["first"].poll() is not None
    assert Path("there.csv").read_text() == Path("here.csv").read_text()
    assert read_result("there.json")["options"] == {"level": "room.yaml"}


def test_a_sweep_brings_back_the_runs_that_this_machine_would_have_made(cluster, command, users_files):
    tiny = "--steps 600 --set learner.envs=16 --set learner.levels=2 --set learner.validation_cases=2"
    words = f"sweep level --set level=room.yaml --seeds 1 --episodes 2 --set learner.validations=1 {tiny}".split()
    assert command(*words, "--out", "there", "--cluster", cluster[0])[0] == 0
    assert command(*words, "--out", "here")[0] == 0
    here, there = (next(Path(out).glob("seed0-*")) for out in ("here", "there"))
    assert (load_controller(here).layers[0][0] == load_controller(there).layers[0][0]).all()
    assert (here / "recipe.toml").read_text() == (there / "recipe.toml").read_text()
    assert read_result("here/sweep.json") == read_result("there/sweep.json")


def test_an_address_where_no_scheduler_listens_is_a_clear_error(command, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECTING_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        status, printed = command("eval", "circle-crossing", "-c", "orca", "--cluster", address)
    assert status == 2 and f"No Dask scheduler answers at {address}" in printed
