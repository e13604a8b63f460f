"""The part of a step that is particular to robots with an outline and a lidar."""

import math

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import run_on_cores
from navgym.geometry import as_complex
from navgym.robot.fleet import Fleet
from navgym.sim.pool import CasePool
from navgym.sim.score import NOTICED_GAP, Score
from navgym.world.outline_motion import Moves, finish_moves
from navgym.world.physics import Physics
from navgym.world.robot_lidars import RobotLidars, ScanRequest, normal_numbers


class OutlinedRobots:
    def __init__(self, pool: CasePool, fleet: Fleet, bodies: Bodies, physics: Physics) -> None:
        self.pool, self.fleet, self.bodies, self.physics = pool, fleet, bodies, physics
        self.lidars = RobotLidars(fleet, bodies, pool.robots, pool.levels.laser_barriers)
        self.scans_far = pool.scenario.guide == "memory"  # else nothing has a use for what lies beyond the arcs

    def move(self, touched: np.ndarray, bubbles: np.ndarray, score: Score) -> None:
        """Move all bodies, the robots by their outlines, and put their gaps in `score`."""
        bodies, robots = self.bodies, self.pool.robots
        start, chord = as_complex(bodies.position[:, :robots]).copy(), as_complex(bodies.velocity[:, :robots])
        gaps = score.wall_gap, score.body_gap
        moves = Moves(start, chord * bodies.dt[:, None], np.ones(start.shape), touched, *gaps, NOTICED_GAP)
        if self.pool.walkers:
            self.physics.move(touched, bubbles, robots)  # the robots' discs too, whose places are replaced below
        self.physics.find_touches(self.fleet, moves)
        run_on_cores(finish_moves, len(start), bodies, self.fleet.models, self.pool.levels.barriers, moves, grain=64)

    def scan(
        self, wanted: np.ndarray, fresh: np.ndarray, visible: np.ndarray, noise: np.ndarray, counter: np.ndarray
    ) -> None:
        """Scan from the (W, B) `wanted` robots."""
        reaches = float(self.pool.scenario.range), math.inf if self.scans_far else 0.0
        legs = bool(self.pool.scenario.legs)
        self.lidars.scan(ScanRequest(wanted, fresh, visible, noise, counter, normal_numbers(), *reaches, legs))
