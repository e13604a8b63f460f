"""What piloted bots cost a game, how that grows with their number, and what a door does to the slowest frame."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import pymunk

from navgym.crowd.surroundings import GOLDEN_ANGLE
from navgym_agents import Pilot
from navgym_training.bench.game import BOT_SPEED, FRAME, Dungeon, Game
from navgym_training.bench.measure import Figure

BOTS, RATE = 100, 10
WARM_UP, SECONDS = 1, 4  # of the game
ROOMS_ACROSS, SQUADS = 24, (1, 30)  # over 10,000 shapes
TOGGLE_EVERY, TOGGLES, ROUNDS = 7, 10, 2  # calls
FEW, MANY, GATHERING_CALLS = 100, 1000, 40


def measure(data: Path | None) -> list[Figure]:
    """Needs no data."""
    few, many, idle = (milliseconds_a_call(*crowd) for crowd in ((FEW, (0, 0)), (MANY, (0, 0)), (MANY, None)))
    return (
        [
            Figure(f"{MANY:,} bots round one goal", many, "ms a call"),
            Figure(f"the same, over {FEW}", many / few, "x", at_most=13),
            Figure(f"{MANY:,} bots at rest, over those", idle / many, "x", at_most=0.25),
        ]
        + [
            Figure(f"{BOTS} bots at {RATE} Hz, {how}", share_of_a_core("general", together), "cores", at_most=0.25)
            for how, together in (("one Pilot for all", True), ("a Pilot each", False))
        ]
        + [
            Figure(
                f"slowest steer as a door toggles, {bots} bots", ratio, "x median", at_most=10, note=f"{shapes} shapes"
            )
            for bots in SQUADS
            for ratio, shapes in [slowest_steer(bots)]
        ]
    )


def milliseconds_a_call(count: int, goal: tuple[float, float] | None) -> float:
    """The median call, in the quickest round. Bots close in from a ring, and are all on their way throughout."""
    medians = []
    for _ in range(ROUNDS):
        space, bodies, spent = pymunk.Space(), [pymunk.Body(1, math.inf) for _ in range(count)], []
        for index, body in enumerate(bodies):
            body.position = pymunk.Vec2d(math.sqrt(25 + index / 3), 0).rotated(index * GOLDEN_ANGLE)
            space.add(body, pymunk.Circle(body, 0.3))
        pilot = Pilot(space, bodies, "general")
        for _ in range(GATHERING_CALLS):
            began = time.process_time()
            commands = pilot.steer(goal)
            spent.append(time.process_time() - began)
            for body, velocity in zip(bodies, commands.tolist(), strict=True):
                body.velocity = velocity
            space.step(1 / RATE)
        medians.append(np.median(spent))
    return 1e3 * float(min(medians))


def slowest_steer(bots: int) -> tuple[float, int]:
    """After the first call, and the number of shapes. The game repeats exactly, so each call counts at its quickest."""
    spent = np.zeros((ROUNDS, TOGGLE_EVERY * TOGGLES))
    for times in spent:
        game = Dungeon(bots, ROOMS_ACROSS)
        pilot = Pilot(game.space, game.bots, "general", max_speed=BOT_SPEED)
        for call in range(len(times)):
            if call % TOGGLE_EVERY == 1:
                game.toggle_door()
            began = time.thread_time()
            commands = pilot.steer(game.goals)
            times[call] = time.thread_time() - began
            game.step(commands, round(1 / (RATE * FRAME)))
    quickest = spent.min(axis=0)[1:]
    return float(quickest.max() / np.median(quickest)), len(game.space.shapes)


def share_of_a_core(controller: Any, together: bool) -> float:
    """All threads' processor time, less the game's own, over the game's time; on a field of 2560 x 1440 pixels."""
    game = Game(BOTS, size=2)
    decide, spent = game.pilots(controller, together), []
    for _ in range((WARM_UP + SECONDS) * RATE):
        began = time.process_time()
        commands = decide()
        decided = time.thread_time()
        for _ in range(round(1 / (RATE * FRAME))):
            game.step(commands)
        spent.append(time.process_time() - began - (time.thread_time() - decided))
    return sum(spent[WARM_UP * RATE :]) / SECONDS
