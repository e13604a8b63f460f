"""The bots that one controller decides for, and all that it may read."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from navgym.body.drives import DRIVES, face_waypoints
from navgym.body.state import Aims, Bodies
from navgym.compiled import lean_kernel, run_on_cores
from navgym.crowd.avoid import Agents, Avoidance, avoid
from navgym.errors import NavgymError
from navgym.level.barriers import Barriers
from navgym.robot.arc_fan import ArcRequest, read_arcs
from navgym.robot.fleet import Fleet
from navgym.robot.surroundings import Surroundings
from navgym.world.fan import Fan
from navgym.world.history import FanMoment, PastFans, add_changes, no_past
from navgym.world.observation import Reading, encode_observations, observation_size
from navgym.world.raycast.fan_kernels import Scan

NOISE_TABLE_SIZE = 1 << 18


@dataclass(kw_only=True, eq=False)
class Team:
    """Bodies `first` to `first + count` of every world. Its arrays have one row per bot, world after world."""

    bodies: Bodies
    aims: Aims
    barriers: Barriers
    sweep: Callable[[Scan], None]
    first: int
    count: int
    fan: Fan
    drive: str = "holonomic"
    action_size: int = 2  # 1 for a bot that only turns
    known: np.ndarray | None = None  # (W, B) bool: the bodies that it can know of; by default all
    teammates: np.ndarray | None = None  # (W, B) bool: the bodies that may have the shield too; by default all
    noise: np.ndarray | None = None  # (W,) standard deviation of each distance, in metres
    rng_counter: np.ndarray | None = None  # (W,) uint64 that differs at every step, and seeds noise
    scenario: Any = None  # the Scenario being played, if any
    breaks_symmetry: bool = False  # whether bots under one controller may meet in a perfect stand-off
    fleet: Fleet | None = None  # where the bots are Robots, whose `bodies.chassis` indexes it
    surroundings: Surroundings | None = None  # what their lidars show
    goals: np.ndarray | None = None  # (W, B, 2), NaN for none
    goal_tolerance: float = 0.0
    route: Callable[[int, int], np.ndarray] | None = None  # the (k, 2) points that a world's body has yet to pass
    extra_steps: int = 0  # for which a command may stay in force after its own step, as when the next one is late
    may_halt: bool = False  # whether a bot may be stopped dead and left in the others' way
    estimate: "Callable[[], Team] | None" = None  # gives these bots as their scans show them, with sensor=scan
    is_estimate: bool = False
    now: np.ndarray | None = None  # (W,) seconds, from 0, for a fan with a history
    past: dict[Fan, PastFans] = field(default_factory=dict, repr=False)  # copies of the team share it
    _sensed: list[np.ndarray] | None = field(default=None, init=False, repr=False)  # within one decision

    def __post_init__(self) -> None:
        self.drive_kind = DRIVES[self.drive]
        self.members = slice(self.first, self.first + self.count)
        self.shape = (len(self.bodies.dt), self.count)
        self.distances = np.zeros((*self.shape, self.fan.channels, self.fan.rays), np.float32)

    def __len__(self) -> int:
        return self.shape[0] * self.count

    def part(self, worlds: np.ndarray) -> "Team":
        """A copy of these worlds' bodies and aims, to decide on. It cannot sweep their fans."""
        bodies, aims = Bodies(*(each[worlds] for each in self.bodies)), Aims(*(each[worlds] for each in self.aims))
        known = None if self.known is None else self.known[worlds]
        around = self.surroundings and Surroundings(*(each[worlds] for each in self.surroundings))
        return replace(self, bodies=bodies, aims=aims, known=known, teammates=None, surroundings=around, goals=None)

    def rows(self, per_body: np.ndarray) -> np.ndarray:
        """This team's part of a (W, B, ...) array, one row per bot."""
        return per_body[:, self.members].reshape(len(self), *per_body.shape[2:])

    @property
    def position(self) -> np.ndarray:
        return self.rows(self.bodies.position)

    @property
    def velocity(self) -> np.ndarray:
        return self.rows(self.bodies.velocity)

    @property
    def heading(self) -> np.ndarray:
        return self.rows(self.bodies.heading)

    @property
    def radius(self) -> np.ndarray:
        return self.rows(self.bodies.radius)

    @property
    def max_speed(self) -> np.ndarray:
        return self.rows(self.bodies.max_speed)

    @property
    def waypoint(self) -> np.ndarray:
        return self.rows(self.aims.waypoint)

    @property
    def active(self) -> np.ndarray:
        """Whose episode still runs; the others' actions are ignored."""
        return self.rows(self.bodies.active)

    @property
    def visible(self) -> np.ndarray:
        """(W, B) bool: the bodies that these bots avoid."""
        return self.bodies.present if self.known is None else self.bodies.present & self.known

    @property
    def observation(self) -> np.ndarray:
        """What a learned controller reads. The fan is swept only if this is asked for, and once in a decision."""
        sensed = [] if self._sensed is None else self._sensed
        if not sensed:
            sensed.append(self.observe(self.bodies.active[:, self.members]))
        return sensed[0]

    def face_waypoints(self, moved: np.ndarray) -> None:
        """Turn the frames of the (W, B) `moved` bots to their waypoints, unless their drive has its own heading."""
        if not self.drive_kind.turns:
            face_waypoints(self.bodies, self.aims, self.first, self.first + self.count, moved)

    def as_known(self) -> "Team":
        """The team that a controller is shown. Its rows are these bots, though its worlds may be others."""
        return self if self.estimate is None else self.estimate()

    def decide(self, controller: Any) -> np.ndarray:
        """The controller's actions for the bodies as they are now."""
        if (known := self.as_known()) is not self:
            return known.decide(controller)
        outer, self._sensed = self._sensed, []
        try:
            return controller.act(self)
        finally:
            self._sensed = outer

    def move(self, actions: np.ndarray) -> None:
        """Set the bots' velocities from (W, count, 2) actions, within their limits."""
        self.drive_kind.apply(self.bodies, self.first, actions)

    def control(self, controller: Any) -> None:
        """Aim, let the controller decide, and set the bots' velocities."""
        self.face_waypoints(self.bodies.active)
        self.move(self.checked(self.decide(controller)))

    def observe(self, wanted: np.ndarray, into: np.ndarray | None = None) -> np.ndarray:
        """Observations of the (W, count) `wanted` bots, in a new array of zeros unless one is given."""
        if (known := self.as_known()) is not self:
            into = known.observe(wanted.reshape(known.shape), into)
            self.distances[:] = known.distances.reshape(self.distances.shape)
            return into
        fan, scan = self.fan, self.fan.scan(self.first, wanted, self.distances)
        if into is None:
            into = np.zeros((len(self), observation_size(fan)), np.float32)
        if fan.kind.follows_arcs:
            self._read_arcs(scan.wanted, into)
            scan = scan._replace(distances=np.zeros((*self.shape, 1, 0), np.float32))
        else:
            self._read_rays(scan)
        run_on_cores(self._encode, self.shape[0], scan, into, grain=max(1024 // max(self.count, 1), 1))
        if fan.history > 1 and self.now is not None:
            self._add_changes(scan.wanted.ravel(), self.now, into)
        return into

    def _add_changes(self, wanted: np.ndarray, now: np.ndarray, into: np.ndarray) -> None:
        if self.fan not in self.past:
            self.past[self.fan] = no_past(len(self), self.fan)
        times = np.repeat(now, self.count), np.repeat(self.bodies.dt, self.count)
        add_changes(self.past[self.fan], FanMoment(wanted, self.heading.copy(), *times), into)

    def _read_arcs(self, wanted: np.ndarray, into: np.ndarray) -> None:
        if self.fleet is None or self.surroundings is None or self.drive != "wheeled":
            raise NavgymError("The arc fan needs a wheeled robot, such as robot=jackal.")
        arcs = self.fleet.arcs(self.fan.rays, float(self.fan.range))
        request = ArcRequest(self.first, wanted, self.fleet.models, arcs, self.surroundings, into)
        run_on_cores(read_arcs, self.shape[0], self.bodies, self.aims, request, grain=32)

    def _read_rays(self, scan: Scan) -> None:
        self.sweep(scan)
        if self.noise is not None and self.noise.any():
            errors = self.random_normal(self.fan.rays).reshape(*self.shape, 1, -1)
            self.distances += errors * self.noise[:, None, None, None].astype(np.float32)

    def _encode(self, first_world: int, end_world: int, scan: Scan, into: np.ndarray) -> None:
        bodies, aims, worlds = self.bodies, self.aims, slice(first_world, end_world)
        if end_world - first_world < self.shape[0]:
            bodies, aims = bodies.part(worlds), Aims(aims.waypoint[worlds], aims.remaining[worlds])
            scan = scan._replace(wanted=scan.wanted[worlds], distances=scan.distances[worlds])
            into = into[first_world * self.count : end_world * self.count]
        encode_observations(bodies, aims, Reading(scan, self.drive_kind.code, into))

    def random_normal(self, count: int) -> np.ndarray:
        """`count` standard normal numbers per bot that depend only on its episode and step, not on the batch."""
        rng_counter = np.zeros(self.shape[0], np.uint64) if self.rng_counter is None else self.rng_counter
        key = rng_counter[:, None] * np.uint64(1_000_003) + np.arange(
            self.first, self.first + self.count, dtype=np.uint64
        )
        for _ in range(2):
            key = (key ^ (key >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
        return _noise_windows(count)[(key.ravel() >> np.uint64(32)) % np.uint64(NOISE_TABLE_SIZE - count)]

    def preferred_velocity(self, arrival_time: float = 0.0) -> np.ndarray:
        """Towards the waypoint at top speed, slowing from `arrival_time` seconds before the goal."""
        preferred = np.empty((len(self), 2))
        _prefer(self.bodies, self.aims, self.first, float(arrival_time), preferred.reshape(*self.shape, 2))
        return preferred

    def as_agents(self) -> tuple[Agents, np.ndarray]:
        """All bodies as the velocity-obstacle solvers take them, and the (W, B) mask of the bots that decide."""
        bodies, deciding = self.bodies, np.zeros(self.bodies.active.shape, bool)
        deciding[:, self.members] = bodies.active[:, self.members]
        priority = np.where(bodies.active, 1.0, 1e9)  # a body that has stopped for good does no avoiding
        motion = (bodies.position, bodies.velocity, bodies.radius, bodies.max_speed * bodies.pace)
        return Agents(*motion, priority, self.visible, bodies.level, bodies.dt), deciding

    def avoid(self, preferred: np.ndarray, settings: Avoidance) -> np.ndarray:
        """The velocities that a velocity-obstacle method makes of the preferred ones."""
        (agents, deciding), wishes = self.as_agents(), np.zeros(self.bodies.position.shape)
        wishes[:, self.members] = preferred.reshape(*self.shape, 2)
        return self.rows(avoid(agents, wishes, deciding, self.barriers, settings))

    def actions_for(self, velocity: np.ndarray, patience: float = 1.0) -> np.ndarray:
        """The actions that come nearest to these velocities.

        A differential drive turns towards its velocity, at a speed cut by cos(what is left to turn) ** patience.
        """
        wanted = np.ascontiguousarray(velocity, dtype=float).reshape(*self.shape, 2)
        actions = self.drive_kind.track(self.bodies, self.first, wanted, float(patience))
        return actions.reshape(len(self), 2)[:, -self.action_size :]

    def checked(self, actions: object) -> np.ndarray:
        """Actions as the (W, count, 2) array that drives bodies, or an error that says what is wrong with them."""
        try:
            numbers = np.asarray(actions, dtype=float)
        except (TypeError, ValueError):
            raise NavgymError(f"Actions must be numbers, not {actions!r}.") from None
        if numbers.shape != (len(self), self.action_size):
            raise NavgymError(f"Actions must have shape {(len(self), self.action_size)}, not {numbers.shape}.")
        if np.count_nonzero(np.isfinite(numbers)) < numbers.size:
            row = int(np.argmin(np.isfinite(numbers).all(axis=1)))
            raise NavgymError(f"Actions must be finite, not NaN or infinite: action {row} is {numbers[row]}.")
        full = np.empty((len(numbers), 2))
        full[:, 0] = 1.0  # a bot that only turns keeps top speed
        full[:, -self.action_size :] = numbers
        return full.reshape(*self.shape, 2)


@cache
def _noise_windows(length: int) -> np.ndarray:
    table = np.random.default_rng(0).standard_normal(NOISE_TABLE_SIZE, np.float32)
    return np.lib.stride_tricks.sliding_window_view(table, length)


@lean_kernel
def _prefer(bodies: Bodies, aims: Aims, first: int, arrival_time: float, preferred: np.ndarray) -> None:
    for world in range(preferred.shape[0]):
        for member in range(preferred.shape[1]):
            body = first + member
            dx = aims.waypoint[world, body, 0] - bodies.position[world, body, 0]
            dy = aims.waypoint[world, body, 1] - bodies.position[world, body, 1]
            top_speed = bodies.max_speed[world, body] * bodies.pace[world, body]
            speed = min(top_speed, aims.remaining[world, body] / max(arrival_time, bodies.dt[world]))
            scale = speed / max(math.sqrt(dx * dx + dy * dy), 1e-12)
            preferred[world, member, 0], preferred[world, member, 1] = dx * scale, dy * scale
