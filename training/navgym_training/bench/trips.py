"""Random trips on a map in a pymunk game, each by a new Pilot that is given no navmesh.

python -m navgym_training.bench.trips MAP general orca
"""

import argparse
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pymunk

from navgym import Level, NavMesh, load_level
from navgym_agents.pilot import Pilot, add_walls
from navgym_agents.pilot.arguments import Twist

RADIUS, SPEED, DT, SUBSTEPS = 0.3, 1.0, 0.1, 3
START_MARGIN, ARRIVAL, GRACE = 0.05, 0.3, 10.0  # metres, metres and seconds


class TripShares(NamedTuple):
    arrived: float  # the share within twice the shortest time plus GRACE
    touched: float  # the share that touched a wall
    detour: float  # the mean time of the arrivals, over the shortest


def play_trips(level: Level, controller: str, count: int, seed: int = 0) -> TripShares:
    mesh, space, body = NavMesh(level, RADIUS + START_MARGIN), pymunk.Space(), pymunk.Body(1, math.inf)
    add_walls(space, level)
    space.add(body, shape := pymunk.Circle(body, RADIUS))
    ratios, touches = [], 0
    for start, goal in mesh.sample(np.random.default_rng(seed), 2 * count, part="largest").reshape(-1, 2, 2):
        body.position, body.velocity, body.angular_velocity = tuple(start), (0, 0), 0
        space.reindex_shapes_for_body(body)
        pilot, touched = Pilot(space, body, controller, max_speed=SPEED, dt=DT), False
        shortest = mesh.path(start, goal).length / SPEED
        for step in range(int((2 * shortest + GRACE) / DT)):
            command = pilot.steer(goal)
            if isinstance(command, Twist):
                body.velocity, body.angular_velocity = body.rotation_vector * command.speed, command.turn_rate
            else:
                body.velocity = command
            for _ in range(SUBSTEPS):
                space.step(DT / SUBSTEPS)
            touched = touched or bool(space.shape_query(shape))
            if math.dist(body.position, goal) < ARRIVAL:
                ratios.append((step + 1) * DT / max(shortest, DT))
                break
        touches += touched
    return TripShares(len(ratios) / count, touches / count, float(np.mean(ratios)) if ratios else math.nan)


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__.splitlines()[0])
    parser.add_argument("map")
    parser.add_argument("controllers", nargs="+")
    parser.add_argument("--trips", type=int, default=200)
    arguments = parser.parse_args(words)
    level = load_level(arguments.map)
    for controller in arguments.controllers:
        arrived, touched, detour = play_trips(level, controller, arguments.trips)
        print(f"{controller}: {arrived:.3f} arrived, {touched:.3f} touched, in {detour:.2f} times the shortest time")


if __name__ == "__main__":
    main()
