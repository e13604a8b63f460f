"""The options that every scenario shares, and what follows from them."""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

import numpy as np

from navgym.body import MODES, Body
from navgym.body.drives import DISC_DRIVES
from navgym.errors import NavgymError, require_choice, require_positive, unknown_name
from navgym.level.level import Level
from navgym.navmesh import NavMesh
from navgym.navmesh.fallback import cached_mesh, guiding_meshes
from navgym.options import build
from navgym.robot import Robot, load_robot
from navgym.robot.generator import random_robot
from navgym.world.fan import Fan

MAX_BODIES = 2000  # in one world; navgym.Crowd goes far beyond
MAX_LATENCY_STEPS = 100
MIN_DT, MAX_DT = 1e-4, 60.0  # seconds
# These shape the observation or the whole batch, so they cannot differ between cases.
NEVER_VARIED = ("rays", "fov", "range", "history")
SET_BY_ROBOT = ("drive", "radius", "speed", "acceleration", "turn_rate")
RANDOM = "random"
ARC_RANGE = 3.0  # metres
TERRAIN_OPTIONS = ("step_height", "safe_drop", "modes")
WALKER_OPTIONS = ("walker_controller", "walkers_see_robot")


class Ignored(NamedTuple):
    """Options that have no effect."""

    names: tuple[str, ...]
    reason: str
    unless: str = ""  # the option that switches them off; if it is given too, this is one end of a comparison


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class _Options:
    """Makes each subclass a frozen dataclass, in which a plain `dt = 0.25` changes an inherited default."""

    def __init_subclass__(cls) -> None:
        inherited: Any = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
        overridden = {option.name: option.type for option in inherited if option.name in vars(cls)}
        cls.__annotations__ = overridden | vars(cls).get("__annotations__", {})
        dataclass(frozen=True, kw_only=True)(cls)


class ScenarioOptions(_Options):
    """Lengths are in metres, times in seconds and turn rates in radians a second."""

    robot: str | Robot | dict | None = None  # a preset, a file or "random"; it sets the five options below
    drive: str = "holonomic"  # or "differential"
    radius: float = 0.3
    speed: float = 1.0
    acceleration: float = math.inf
    turn_rate: float = 3.0
    step_height: float = 0.35
    safe_drop: float = 1.5
    modes: tuple[str, ...] = MODES
    dt: float = 0.1
    latency: float = 0.0  # from an action to its effect

    sensor: str = "walk"  # or "still", "laser", "scan"; a wheeled robot has "arcs"
    rays: int = 32
    fov: float = 360.0  # degrees
    range: float = 5.0
    history: int = 1  # with more, an observation also has the changes since earlier steps
    noise: float = 0.0  # standard deviation of each distance

    guide: str = "none"  # only the goal; "navmesh" plans waypoints on the map, "memory" on what has been sensed
    path_margin: float = 0.1  # paths keep this much more than the radius clear, where they can
    goal_tolerance: float = 0.3
    time_limit: float | None = None  # by default 10 s + 3 x shortest path / speed, and twice that with guide=memory

    walkers: int = 0
    walker_controller: str = "orca"
    walkers_see_robot: bool = True
    legs: bool = True  # whether a robot's lidar sees each walker as two legs, or as a disc
    teammates: str = "orca"  # drives the other robots where an env controls only the first

    rewards: dict[str, float] = field(default_factory=dict)  # weights that replace those of `default_rewards`
    vary: dict[str, list[float]] = field(default_factory=dict)  # options drawn anew for each level, from [low, high]

    default_rewards: ClassVar[dict[str, float]] = {
        "progress": 0.2,
        "time": -0.2,
        "arrival": 1.5,
        "collision": -2.0,
        "near_body": -0.1,
        "near_wall": -0.05,
    }
    cases_per_level: ClassVar[int] = 1  # in training
    test_cases: ClassVar[int] = 500
    turn_only: ClassVar[bool] = False  # the robot keeps top speed, and its one action turns it
    ends_at_goal: ClassVar[bool] = True
    ends_at_touch: ClassVar[bool] = True
    finished_robots_leave: ClassVar[bool] = False  # else they stay where they stopped, in the others' way
    has_walls: ClassVar[bool] = True  # whether its cases may have a level
    has_terrain: ClassVar[bool] = True  # and that level more than flat ground

    def __post_init__(self) -> None:
        self._adopt_robot()
        for name in ("radius", "speed", "turn_rate", "dt", "goal_tolerance"):
            require_positive(name, getattr(self, name))
        for name in ("latency", "noise", "path_margin", "walkers"):
            require_positive(name, getattr(self, name), or_zero=True)
        require_positive("acceleration", self.acceleration, or_infinite=True)
        if self.time_limit is not None:
            require_positive("time_limit", self.time_limit)
        if not MIN_DT <= self.dt <= MAX_DT:
            raise NavgymError(f"dt must be from {MIN_DT:g} to {MAX_DT:g} s, not {self.dt:g}.")
        require_choice("guide", self.guide, ("navmesh", "memory", "none"))
        require_positive("agents", self.robots)
        if self.robots + self.walkers > MAX_BODIES:
            raise NavgymError(f"A scenario holds at most {MAX_BODIES} agents and walkers; use navgym.Crowd for more.")
        if self.latency > MAX_LATENCY_STEPS * self.dt:
            raise NavgymError(f"latency ({self.latency} s) can be at most {MAX_LATENCY_STEPS} steps of {self.dt} s.")
        _ = self.body, self.fan
        for name, limits in self.vary.items():
            self._check_varied(name, limits)

    def ignored(self) -> Iterator[Ignored]:
        """What the scenario, with its other options as they are, does not read. To set such an option is refused."""
        if not (self.has_walls and self.has_terrain):
            yield Ignored(TERRAIN_OPTIONS, "its ground is flat")
        if not self.has_walls and self.guide != "memory":
            yield Ignored(("path_margin",), "it has no walls to plan round")
        elif self.guide == "none" and not self.walkers:
            yield Ignored(("path_margin",), "nobody follows a path; set guide too", unless="guide")
        if self.drive == "holonomic":
            yield Ignored(("turn_rate",), "a holonomic body need not turn; set drive too", unless="drive")
        if not self.walkers and "walkers" not in self.vary:
            yield Ignored(WALKER_OPTIONS, "it has no walkers; set walkers too", unless="walkers")
        if self.robot is None:
            yield Ignored(("legs",), "only a robot's lidar sees legs; set robot too", unless="robot")
        if self.robots == 1 and "agents" not in self.vary and self.teammates != "self":
            yield Ignored(("teammates",), "it has one robot", unless="agents")

    def generated(self) -> Self:
        """This scenario without its real map or recording, which are for testing only; baselines are tuned on it."""
        files: dict[str, Any] = {name: None for name in ("level", "data") if getattr(self, name, None) is not None}
        return dataclasses.replace(self, **files) if files else self

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed about the user's map or recording."""
        return ()

    @property
    def robots(self) -> int:
        return getattr(self, "agents", 1)

    @property
    def real_robot(self) -> Robot | None:
        """The option `robot`, loaded. For "random" it is a sample; each case has its own."""
        if self.robot is None or isinstance(self.robot, Robot):
            return self.robot
        return random_robot(np.random.default_rng(0), 0, 0) if self.robot == RANDOM else load_robot(self.robot)

    @property
    def case_count(self) -> int:
        """The number of test cases that the protocol scores."""
        return self.test_cases

    @cached_property
    def body(self) -> Body:
        """What levels are compiled and paths planned for. A robot's is as wide as the gaps that it passes."""
        robot = self.real_robot
        return Body(
            radius=robot.passing_radius if robot else self.radius,
            max_speed=self.speed,
            max_acceleration=self.acceleration,
            max_turn_rate=self.turn_rate,
            drive=self.drive,
            step_height=self.step_height,
            safe_drop=self.safe_drop,
            modes=self.modes,
        )

    @cached_property
    def fan(self) -> Fan:
        return Fan(rays=self.rays, fov=self.fov, range=self.range, sensor=self.sensor, history=self.history)

    @property
    def reward_weights(self) -> dict[str, float]:
        return self.default_rewards | self.rewards

    @property
    def usual_filters(self) -> tuple[str, ...]:
        """Those that every controller has here, unless it switches them off."""
        return ()

    @property
    def action_size(self) -> int:
        return 1 if self.turn_only else 2

    def mesh(self, level: Level, margin: float = 0.0) -> NavMesh:
        """Where the body can pass. With a margin, where it can be placed: there a robot has room to turn round."""
        return cached_mesh(level, self.body, margin and margin + (self.radius - self.body.radius))

    def guiding_meshes(self, level: Level) -> list[NavMesh]:
        """Widest margin first; a trip is planned on the first mesh that has a path without a long detour."""
        return guiding_meshes(level, self.body, self.path_margin)

    def _adopt_robot(self) -> None:
        robot, values = self.real_robot, dict[str, Any]()
        if robot is not None:
            limits = robot.max_speed, robot.max_acceleration, robot.top_turn_rate
            values |= zip(SET_BY_ROBOT, (robot.drive_kind, robot.outer_radius, *limits), strict=True)
            values["robot"] = RANDOM if self.robot == RANDOM else robot
            if self.sensor in ("walk", "scan") and robot.drive_kind == "wheeled":
                values |= {"sensor": "arcs", "range": ARC_RANGE if self.range == ScenarioOptions.range else self.range}
            if self.turn_only:
                raise NavgymError("In this scenario a bot only turns, at top speed, so it cannot take a robot.")
            for name in set(SET_BY_ROBOT) & set(self.vary):
                raise NavgymError(f"The robot sets {name}, so it cannot be varied.")
        for name, value in values.items():
            object.__setattr__(self, name, value)
        if robot is None:
            require_choice("drive", self.drive, DISC_DRIVES)
        if self.sensor == "arcs" and self.drive != "wheeled":
            raise NavgymError("The arc fan needs a wheeled robot, such as robot=jackal.")

    def _check_varied(self, name: str, limits: Any) -> None:
        values = {option.name: getattr(self, option.name) for option in dataclasses.fields(self)}
        numeric = [key for key, value in values.items() if isinstance(value, int | float) and key not in NEVER_VARIED]
        if name not in numeric:
            raise NavgymError(unknown_name("option to vary", name, numeric))
        is_pair = isinstance(limits, list | tuple) and len(limits) == 2
        if not (is_pair and all(isinstance(end, int | float) for end in limits) and limits[0] <= limits[1] < math.inf):
            raise NavgymError(f"vary.{name} must be [low, high], not {limits!r}.")
        for end in limits:
            build(type(self), values | {name: end, "vary": {}}, "scenario")
