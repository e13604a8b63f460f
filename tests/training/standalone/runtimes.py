"""Exported bots in node or in a C program, and Pilot, behind one call.

A request is doubles: the bot's number, whether it is new, its OPTIONS (NaN for a default), the scene's four points,
`remaining`, three counts, and the segments, discs and bots. The answer is vx, vy and the status.

For the crowd it is -1, whether that is new, dt, the index of a bot to remove or -1, and three counts, padded to 20.
Then come a row for each bot (its SETTINGS, its four points and `remaining`), the segments and the discs.
"""

import contextlib
import math
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pymunk
import pytest

from navgym_agents import Pilot
from navgym_training.cli import main

HERE = Path(__file__).parent
LANGUAGES = ("js", "c")
OPTIONS = ("radius", "max_speed", "dt", "max_acceleration", "margin", "tolerance")
STATUSES = ("moving", "arrived", "blocked", "waiting")
SETTINGS = {"radius": 0.3, "max_speed": 1.0, "max_acceleration": math.inf, "priority": 1, "hold": False, "team": 0}
WARNINGS = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow", "-Wconversion"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
NOWHERE = (math.nan, math.nan)


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


def export(policy, path):
    assert main(["export", str(policy), "--out", str(path)]) == 0
    return path


def build_driver(language, policy, folder, optimisation="-O0"):
    """The command that starts it."""
    if language == "js":
        export(policy, folder / "bot.mjs")
        return [tool("node"), shutil.copy(HERE / "driver.mjs", folder)]
    export(policy, folder / "bot.h")
    words = ["-I", folder, HERE / "driver.c", "-lm", "-o", folder / "driver"]
    subprocess.run([tool("gcc"), "-std=c99", optimisation, *WARNINGS, *SANITIZERS, *words], check=True)
    return [folder / "driver"]


class Runtime:
    def __init__(self, process):
        self.process = process

    def steer(self, scene, options=None, bot=0):
        """The velocity and the status. With `options` the bot is made anew."""
        self.ask(scene, options, bot)
        return self.answer()

    def ask(self, scene, options, bot):
        lists = [scene.get(name, []) for name in ("segments", "discs", "bots")]
        points = [scene.get(name, NOWHERE) for name in ("position", "velocity", "goal", "waypoint")]
        head = [bot, options is not None, *((options or {}).get(name, math.nan) for name in OPTIONS)]
        counts = [scene.get("remaining", math.nan), *map(len, lists)]
        self.process.stdin.write(np.concatenate([head, *points, counts, *map(np.ravel, lists)]).tobytes())

    def steer_crowd(self, settings, scene, dt=None, leaving=-1):
        """The velocities and the statuses. With `dt` the crowd is made anew. Each point has a row for each bot."""
        count = len(scene["position"])
        columns = [np.broadcast_to(settings.get(name, usual), count) for name, usual in SETTINGS.items()]
        for name in ("position", "velocity", "goal", "waypoint"):
            columns.append(np.broadcast_to(scene.get(name, NOWHERE), (count, 2)))
        rows = np.column_stack([*columns, np.broadcast_to(scene.get("remaining", math.nan), count)])
        lists = [scene.get(name, []) for name in ("segments", "discs")]
        head = np.pad([-1.0, dt is not None, dt or 0, leaving, count, *map(len, lists)], (0, 13))
        self.process.stdin.write(np.concatenate([head, rows.ravel(), *map(np.ravel, lists)]).tobytes())
        self.process.stdin.flush()
        answers = np.frombuffer(self.process.stdout.read(24 * count)).reshape(-1, 3)
        return answers[:, :2], [STATUSES[int(code)] for code in answers[:, 2]]

    def answer(self):
        self.process.stdin.flush()
        *velocity, status = np.frombuffer(self.process.stdout.read(24))
        return np.array(velocity), STATUSES[int(status)]


@contextlib.contextmanager
def running(command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Runtime(process)
    assert process.returncode == 0


class LonePilot:
    """The scene as a pymunk space. Its segments stay as they are."""

    def __init__(self, policy, scene, options):
        self.space, self.body = pymunk.Space(), pymunk.Body(1, math.inf)
        self.space.add(self.body, pymunk.Circle(self.body, options["radius"]))
        for x1, y1, x2, y2 in scene["segments"]:
            self.space.add(pymunk.Segment(self.space.static_body, (x1, y1), (x2, y2), 0))
        self.discs = [pymunk.Body(body_type=pymunk.Body.KINEMATIC) for _ in scene["discs"]]
        for body, disc in zip(self.discs, scene["discs"], strict=True):
            self.space.add(body, pymunk.Circle(body, disc[2]))
        self.pilot = Pilot(self.space, self.body, policy, plan=False, hold=True, **options)

    def steer(self, scene):
        self.body.position, self.body.velocity = tuple(scene["position"]), tuple(scene["velocity"])
        for body, (x, y, _, vx, vy) in zip(self.discs, scene["discs"], strict=True):
            body.position, body.velocity = (x, y), (vx, vy)
            self.space.reindex_shapes_for_body(body)
        return np.array(self.pilot.steer(tuple(scene["goal"]))), self.pilot.status
