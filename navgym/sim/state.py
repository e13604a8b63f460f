"""All that tasks, reward terms and pictures read of a running simulation."""

from typing import Any

import numpy as np

from navgym.body.state import resting_bodies
from navgym.controllers import Team
from navgym.errors import require_choice
from navgym.loading import make_controller
from navgym.sensing.scan import ScanSensing
from navgym.sim.guidance import Guidance
from navgym.sim.outlined_robots import OutlinedRobots
from navgym.sim.pool import CasePool
from navgym.sim.scanners import DiscScanner, RobotScanner, Scanner
from navgym.sim.score import blank_score
from navgym.sim.walkers import MixedWalkers, WalkerDriver
from navgym.status import MOVING
from navgym.world.physics import BatchedWorld, Physics
from navgym.world.pymunk_world import PymunkWorld
from navgym.world.raycast.fan_kernels import Scan

WORLDS = ("pymunk", "batched")


class SimulationState:
    """W worlds, each playing a case from the pool. `bodies` is where all are, and `score` how the robots are doing."""

    def __init__(self, pool: CasePool, worlds: int, world: str) -> None:
        require_choice("world", world, WORLDS)
        self.pool, self.scenario, self.worlds = pool, pool.scenario, worlds
        self.case = np.zeros(worlds, np.int64)
        self.bodies = resting_bodies(worlds, *pool.bodies.commands.shape[1:3])
        self.physics: Physics = (
            BatchedWorld(self.bodies, pool.levels, pool.bodies)
            if world == "batched"
            else PymunkWorld(self.bodies, pool.levels)
        )
        self.known_to_robots = np.ones(self.bodies.present.shape, bool)  # a task may hide walkers from them
        self.outlined = OutlinedRobots(pool, pool.fleet, self.bodies, self.physics) if pool.fleet else None
        scanner: Scanner = (
            RobotScanner(self.outlined.lidars, pool.noise, self.case)
            if self.outlined
            else DiscScanner(pool, self.bodies, self.known_to_robots)
        )
        self.guidance = Guidance(pool, self.bodies, self.case, scanner)
        self.aims = self.guidance.aims
        self.score = blank_score(worlds, pool.robots)
        self.stride = np.zeros((worlds, pool.robots))  # metres in a step at top speed
        self.trimmed = np.zeros((worlds, pool.robots))  # how far the shield changed each action
        self.status = np.full((worlds, pool.robots), MOVING)  # as the filters gave it in the last decision
        self.now = np.zeros(worlds)  # seconds into the episode
        self.running = np.zeros(worlds, bool)
        self.ended = np.zeros((worlds, pool.robots), bool)  # whose episode the last step ended
        self._noise, self.rng_counter = np.zeros(worlds), np.zeros(worlds, np.uint64)
        self._seen_by_walkers = np.ones(self.bodies.present.shape, bool)
        self.walker_controller = make_controller(self.scenario.walker_controller) if pool.walkers else None
        if pool.walker_kinds:
            self.walker_controller = MixedWalkers(pool, self.case)
        self._teammates = np.ones(self.bodies.present.shape, bool)
        self._teammates[:, pool.robots :] = getattr(self.walker_controller, "shield", False)
        self.sensings: dict[tuple[int, int], ScanSensing] = {}  # with sensor=scan, by a team's first body and count
        self.robots = self.robot_team(0, pool.robots)
        self.walkers = self._team(pool.robots, pool.walkers, known=self._seen_by_walkers)
        self.walker_driver = None
        if self.walker_controller is not None:
            self.walker_driver = WalkerDriver(self.walkers, self.walker_controller, pool)

    def robot_team(self, first: int, count: int) -> Team:
        """Some of each world's robots, for a controller to drive."""
        noise, scenario = self._noise if self.pool.noise.any() else None, self.scenario
        traits: dict[str, Any] = {"drive": scenario.drive, "action_size": scenario.action_size, "noise": noise}
        traits |= {
            "goals": self.guidance.tours.goal,
            "goal_tolerance": scenario.goal_tolerance,
            "route": self.guidance.route,
            "may_halt": (scenario.ends_at_goal or scenario.ends_at_touch) and not scenario.finished_robots_leave,
        }
        if self.outlined is not None:
            traits |= {"fleet": self.outlined.fleet, "surroundings": self.outlined.lidars.around}
        if self.pool.walkers:
            traits |= {"known": self.known_to_robots, "sweep": self._sweep_known, "teammates": self._teammates}
        team = self._team(first, count, breaks_symmetry=self.pool.robots > 1, **traits)
        if scenario.fan.kind.estimates and count:
            if (first, count) not in self.sensings:
                self.sensings[first, count] = ScanSensing(team, scenario.fan)
            team.estimate = self.sensings[first, count].estimate
        return team

    def _sweep_known(self, scan: Scan) -> None:
        self.physics.sweep(scan, self.bodies._replace(present=self.bodies.present & self.known_to_robots))

    def _team(self, first: int, count: int, **traits: Any) -> Team:
        return Team(
            bodies=self.bodies,
            aims=self.aims,
            barriers=self.pool.levels.barriers,
            first=first,
            count=count,
            fan=self.scenario.fan,
            rng_counter=self.rng_counter,
            scenario=self.scenario,
            now=self.now,
            sweep=traits.pop("sweep", self.physics.sweep),
            **traits,
        )
