"""ScanPilot in somebody else's simulator: IR-SIM moves the robot, casts its lidar, and judges arrivals and collisions.

Run it as `python -m navgym_training.bench.irsim`.
"""

import argparse
import contextlib
import io
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from navgym.errors import NavgymError
from navgym_agents import ScanPilot
from navgym_training.argument_types import count, index
from navgym_training.bench.irsim_scenes import DT, ROBOT, SCENES, IrsimScene, world_file

TIME_LIMIT = 90.0  # seconds
CONTROLLERS = ("general-robot", "dwa")


class Episode(NamedTuple):
    outcome: str  # arrived, collided or timed out
    time: float


def make_scene(kind: str, seed: int) -> IrsimScene:
    return SCENES[kind](np.random.default_rng([list(SCENES).index(kind), seed]))


def drive(pilot: Any, scene: IrsimScene, seed: int = 0, watch: Callable[[Any], None] | None = None) -> Episode:
    """One episode. The pilot gets the scan, the pose and the goal, and nothing else."""
    env = _make_env(scene, seed)
    pilot.reset()
    robot, steps = env.robot, 0
    while not (robot.collision or robot.arrive) and steps < TIME_LIMIT / DT:
        scan, pose = env.get_lidar_scan(), robot.state[:3, 0]
        angles = scan["angle_min"] + scan["angle_increment"] * np.arange(len(scan["ranges"]))
        limits = {"range_min": scan["range_min"], "range_max": scan["range_max"]}
        env.step(np.array(pilot.steer(scan["ranges"], angles, scene.goal, pose, time=env.time, **limits))[:, None])
        steps += 1
        if watch:
            watch(env)
    env.end(0)
    return Episode("collided" if robot.collision else "arrived" if robot.arrive else "timed out", steps * DT)


def _make_env(scene: IrsimScene, seed: int) -> Any:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it lists the windowing libraries that it lacks
            import irsim
    except ImportError:
        raise NavgymError("This benchmark needs IR-SIM: pip install 'ir-sim>=2.12'.") from None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "world.yaml"
        path.write_text(yaml.safe_dump(world_file(scene)))
        return irsim.make(str(path), headless=True, log_level="ERROR", seed=seed)


def table_row(kind: str, controller: str, seeds: range) -> str:
    pilot = ScanPilot(controller, robot=ROBOT, dt=DT)
    episodes = {seed: drive(pilot, make_scene(kind, seed), seed) for seed in seeds}
    outcomes = [episode.outcome for episode in episodes.values()]
    shares = (f"{outcomes.count(outcome) / len(seeds):.2f}" for outcome in ("arrived", "collided", "timed out"))
    times = [episode.time for episode in episodes.values() if episode.outcome == "arrived"]
    failed = " ".join(str(seed) for seed, episode in episodes.items() if episode.outcome != "arrived")
    return f"| {' | '.join([kind, controller, *shares, f'{np.mean(times):.1f}' if times else '', failed])} |"


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m navgym_training.bench.irsim", description=__doc__.split("\n")[0])
    parser.add_argument("-c", "--controller", action="append", help=f"default: {' and '.join(CONTROLLERS)}")
    parser.add_argument("--scene", action="append", choices=SCENES, help="default: all")
    parser.add_argument("--episodes", type=count, default=50, metavar="N", help="of each scene (default: 50)")
    parser.add_argument("--first-seed", type=index, default=0, metavar="N", help="develop on 1000 and up (default: 0)")
    arguments = parser.parse_args(words)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.episodes)
    print("| scene | controller | arrived | collided | timed out | seconds | failed seeds |\n" + "| --- " * 7 + "|")
    try:
        for kind in arguments.scene or SCENES:
            for controller in arguments.controller or CONTROLLERS:
                print(table_row(kind, controller, seeds), flush=True)
    except NavgymError as error:
        print(f"navgym: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
