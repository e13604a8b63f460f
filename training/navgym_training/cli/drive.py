"""Replay a ROS bag's scans through ScanPilot."""

import argparse
import math
import sys
from pathlib import Path

from tqdm import tqdm

from navgym.errors import require_positive
from navgym.files import require_writable, write_each
from navgym.options import parse_assignments
from navgym.render.film import Film
from navgym.robot import load_robot
from navgym_training.bags.diagnosis import diagnose
from navgym_training.bags.picture import paint
from navgym_training.bags.reading import Selection, read_bag
from navgym_training.bags.replay import BagReplay, Decision, commands_csv

OUTPUTS = ("commands.csv", "replay.gif", "diagnosis.txt")
MOST_FRAMES = 300


def run(arguments: argparse.Namespace) -> None:
    require_positive("--start", arguments.start, or_zero=True)
    require_positive("--duration", arguments.duration, or_infinite=True)
    folder = arguments.out or Path(f"{arguments.bag.absolute().stem}-replay")
    table, picture, text = outputs = [folder / name for name in OUTPUTS]
    require_writable(outputs)
    robot, options = arguments.robot and load_robot(arguments.robot), parse_assignments(arguments.settings)
    bag = read_bag(arguments.bag, Selection(arguments.topic, arguments.odom_topic, arguments.start, arguments.duration))
    goal = arguments.goal and complex(*arguments.goal)
    replay = BagReplay(bag, robot, arguments.controller, goal, arguments.base_frame, options)
    stride = math.ceil(max(len(bag.scans) / MOST_FRAMES, 0.05 / replay.period))
    film, decisions = Film(min(max(stride * replay.period, 0.05), 0.2)), list[Decision]()
    quiet = not sys.stderr.isatty()
    for decision in tqdm(replay.decisions(), total=len(bag.scans), unit="scan", leave=False, delay=5, disable=quiet):
        if len(decisions) % stride == 0:
            film.add(paint(replay, decision))
        decisions.append(decision)
    diagnosis = diagnose(replay, decisions)
    write_each({table: lambda: commands_csv(decisions), text: lambda: diagnosis, picture: film.gif})
    print(diagnosis)
    print(f"Wrote {', '.join(OUTPUTS)} in {folder}")
