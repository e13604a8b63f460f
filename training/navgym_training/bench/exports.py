"""What a decision costs in the exported C header, against a lone Pilot in the same scenes."""

import ctypes
import math
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pymunk

from navgym.level.generators import obstacle_field
from navgym_agents import Pilot
from navgym_agents.pilot import add_walls
from navgym_training.bench.measure import Figure
from navgym_training.export.c_header import c_header
from navgym_training.export.standalone import load_exportable

POLICY = "general"
RADIUS, SPEED, DT = 0.3, 1.0, 0.1
START, GOAL = (0.4, 0.4), (19.6, 19.6)
FIELDS, STEPS, WALKERS, ROUNDS = 4, 200, 5, 3  # no trip is over within these steps
REPLAY = f"""
#define NAVGYM_IMPLEMENTATION
#include "bot.h"

void replay(size_t steps, const navgym_vec *motion, const navgym_segment *segments, size_t segment_count,
            const navgym_disc *discs, size_t disc_count, navgym_vec *commands) {{
    navgym_bot bot;
    navgym_init(&bot, (navgym_options){{.radius = {RADIUS}, .max_speed = {SPEED}, .dt = {DT}}});
    for (size_t step = 0; step < steps; step++) {{
        commands[step] = navgym_steer(&bot, (navgym_scene){{
            .position = motion[2 * step], .velocity = motion[2 * step + 1], .goal = {{{GOAL[0]}, {GOAL[1]}}},
            .segments = segments, .segment_count = segment_count,
            .discs = discs + step * disc_count, .disc_count = disc_count}});
    }}
}}
"""


class RecordedTrip:
    """A Pilot without paths crosses a field of obstacles and walkers, and each scene that it meets is kept."""

    def __init__(self, seed: int) -> None:
        rng, space, bot = np.random.default_rng(seed), pymunk.Space(), pymunk.Body(1, math.inf)
        walls = add_walls(space, obstacle_field(rng))
        bot.position = START
        space.add(bot, pymunk.Circle(bot, RADIUS))
        circles = [shape for shape in walls if isinstance(shape, pymunk.Circle)]
        for _ in range(WALKERS):
            walker = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
            walker.position, walker.velocity = tuple(rng.uniform(3, 17, 2)), tuple(rng.uniform(-0.5, 0.5, 2))
            circles.append(pymunk.Circle(walker, RADIUS))
            space.add(walker, circles[-1])
        pilot, motion, discs, commands = Pilot(space, bot, POLICY, SPEED, dt=DT, plan=False), [], [], []
        self.pilot_seconds = 0.0
        for _ in range(STEPS):
            motion.append((*bot.position, *bot.velocity))
            discs.append([_disc(circle) for circle in circles])
            began = time.thread_time()
            commands.append(pilot.steer(GOAL))
            self.pilot_seconds += time.thread_time() - began
            bot.velocity = commands[-1]
            space.step(DT)
        self.segments = np.array([(*shape.a, *shape.b) for shape in walls if isinstance(shape, pymunk.Segment)])
        self.motion, self.discs, self.commands = np.array(motion), np.array(discs), np.array(commands)

    def replay(self, library: ctypes.CDLL) -> tuple[float, np.ndarray]:
        """The seconds that C takes over the same scenes, and its commands."""
        commands, size = np.zeros_like(self.commands), ctypes.c_size_t
        scenes = (self.segments.ctypes, size(len(self.segments)), self.discs.ctypes, size(self.discs.shape[1]))
        began = time.thread_time()
        library.replay(size(len(commands)), self.motion.ctypes, *scenes, commands.ctypes)
        return time.thread_time() - began, commands


def _disc(circle: pymunk.Circle) -> tuple[float, ...]:
    body = circle.body or pymunk.Body()
    return *body.local_to_world(circle.offset), circle.radius, *body.velocity


def measure(data: Path | None) -> list[Figure]:
    """Needs no data, but a C compiler. Each trip counts at its quickest round, on both sides."""
    name = "a lone Pilot's decision over one in C"
    if not (compiler := shutil.which("cc") or shutil.which("gcc")):
        return [Figure(name, math.nan, "x", note="no C compiler is on PATH")]
    library, seconds = _compiled(compiler), np.zeros((ROUNDS, FIELDS, 2))
    for attempt, seed in np.ndindex(ROUNDS, FIELDS):
        trip = RecordedTrip(seed)
        seconds[attempt, seed] = trip.pilot_seconds, trip.replay(library)[0]
    pilot, exported = seconds.min(axis=0).mean(axis=0) / STEPS * 1e6
    return [
        Figure("a lone Pilot's decision", pilot, "us", note=f"{POLICY}, plan=False, 20 obstacles, {WALKERS} walkers"),
        Figure("a decision in C", exported, "us", note="the same scenes, -O2"),
        Figure(name, pilot / exported, "x", at_least=10),
    ]


def _compiled(compiler: str) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "bot.h").write_text(c_header(load_exportable(POLICY)), "utf-8")
        (folder / "replay.c").write_text(REPLAY, "utf-8")
        flags = ["-std=c99", "-O2", "-shared", "-fPIC"]
        subprocess.run([compiler, *flags, "replay.c", "-o", "replay.so", "-lm"], cwd=folder, check=True)
        return ctypes.CDLL(str(folder / "replay.so"))
