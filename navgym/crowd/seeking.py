"""Leading a crowd's agents to their goals, as one team."""

import dataclasses
from collections.abc import Callable

import numpy as np

from navgym.body import Body
from navgym.body.drives import HOLONOMIC
from navgym.body.state import Aims, resting_bodies
from navgym.crowd.defaults import size_of
from navgym.crowd.teams.arrival import arrive_all
from navgym.crowd.teams.shield import Orders, shield_parties
from navgym.crowd.teams.state import BOT, NOBODY, Scene, new_bots
from navgym.crowd.teams.survey import Roll, survey
from navgym.geometry import as_complex, as_pairs
from navgym.level.barriers import Barriers
from navgym.level.level import Level
from navgym.navmesh import Guide, NavMesh
from navgym.navmesh.fallback import PATH_MARGIN, fallback_meshes
from navgym.status import ARRIVED, BLOCKED, STATUSES

RADIUS_STEP = 0.05  # metres; with many sizes of agent, radii are rounded up to this so that they share meshes
MOST_EXACT_SIZES = 4
ARRIVAL_TIME = 0.5  # seconds before the goal at which slowing begins
WOBBLE = 0.02  # radians of noise on every heading
TOLERANCE = 0.1  # of the radius
LEAST_TOLERANCE = 1e-3  # metres
LEAST_SPEED = 1e-9  # an action is a share of the top speed

# `row` is the agent's place in the guide, or -1 before it has a route. A goal of NaN is none.
SEEKER = np.dtype([("goal", "c16"), ("row", "i8"), ("needs_route", "?"), ("is_cut_off", "?")])


class Seekers:
    """The goals and routes of a crowd whose members come and go. Points are complex numbers."""

    def __init__(self, level: Level | None, body: Body, walls: Barriers, rng: np.random.Generator) -> None:
        self._level, self._body, self._walls, self._rng = level, body, walls, rng
        self._meshes: dict[float, list[NavMesh]] = {}
        self._guide: Guide | None = None
        self._agents = np.zeros(0, SEEKER)
        self._bots, self._now = np.zeros(0, BOT), 0.0

    @property
    def goals(self) -> np.ndarray:
        return self._agents["goal"].copy()

    @property
    def statuses(self) -> list[str]:
        codes = self._bots["status"]
        return STATUSES[np.where(self._agents["is_cut_off"] & (codes == ARRIVED), BLOCKED, codes)].tolist()

    def add(self, radius: np.ndarray, max_speed: np.ndarray, priority: np.ndarray, dt: float) -> None:
        tolerance = np.maximum(TOLERANCE * radius, LEAST_TOLERANCE)
        bots = new_bots(radius, np.maximum(max_speed, LEAST_SPEED), dt, tolerance)
        bots["priority"] = priority
        bots["holds"] = max_speed == 0
        self._bots = np.concatenate([self._bots, bots], dtype=BOT)
        added = np.zeros(len(radius), SEEKER)
        added["goal"], added["row"] = complex(np.nan, np.nan), -1
        self._agents = np.concatenate([self._agents, added])

    def keep(self, kept: np.ndarray) -> None:
        self._agents, self._bots = self._agents[kept], self._bots[kept]

    def set_goals(self, indices: np.ndarray, goals: np.ndarray) -> None:
        self._agents["goal"][indices], self._agents["needs_route"][indices] = goals, True

    def velocities(
        self, position: np.ndarray, velocity: np.ndarray, dt: float, avoid: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """(agents, 2): what `avoid` makes of heading for the waypoints, after arrival and the shield."""
        scene = self._surveyed(position, velocity, dt)
        arrive_all(scene)
        bots = self._bots
        speed = np.minimum(bots["max_speed"], bots["remaining"] / np.maximum(ARRIVAL_TIME * bots["tempo"], dt))
        preferred = bots["way"] * speed * np.exp(1j * self._rng.normal(0, WOBBLE, len(bots)))
        wished = np.where(bots["steers"], bots["steering"], as_complex(avoid(as_pairs(preferred))))
        actions = as_pairs(wished / bots["max_speed"])
        shield_parties(0, 1, scene, Orders(0, actions[None], 0.0))
        return actions * bots["max_speed"][:, None]

    def _surveyed(self, position: np.ndarray, velocity: np.ndarray, dt: float) -> Scene:
        bots, goals = self._bots, self.goals
        self._now += dt
        has_goal = ~np.isnan(goals)
        waypoints, remaining = self._waypoints(as_complex(position), bots["radius"], has_goal)
        self._agents["is_cut_off"] = False
        if self._guide is not None and has_goal.any():
            self._stop_short(self._guide, goals, remaining)
        bodies = resting_bodies(1, len(bots))
        bodies.position[:], bodies.velocity[:], bodies.dt[:] = position, velocity, dt
        bodies.radius[:], bodies.max_speed[:] = bots["radius"], bots["max_speed"]
        bodies.present[:] = bodies.active[:] = True
        everyone, aims = bodies.present, Aims(as_pairs(waypoints)[None], remaining[None])
        rows = np.arange(len(bots))[None]
        roll = Roll(everyone, rows, everyone, everyone, as_pairs(goals)[None], aims, np.full(1, self._now))
        scene = Scene(bodies, self._walls, bots[None], NOBODY, HOLONOMIC, 0, False)
        return scene._replace(near=survey(scene, roll))

    def _stop_short(self, guide: Guide, goals: np.ndarray, remaining: np.ndarray) -> None:
        """Those who cannot reach their goals come to rest where their routes end."""
        agents = self._agents
        agents["is_cut_off"] = is_cut_off = ~np.isnan(goals) & ~guide.has_path[agents["row"]]
        if is_cut_off.any():
            ends = as_complex(guide.ends)[agents["row"][is_cut_off]]
            remaining[is_cut_off] -= np.abs(goals[is_cut_off] - ends)
            goals[is_cut_off] = ends

    def _waypoints(self, position: np.ndarray, radius: np.ndarray, active: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        goals = self._agents["goal"]
        if self._level is None or not active.any():
            return goals, np.abs(goals - position)
        guide = self._plan(self._level, position, radius, active)
        rows = self._agents["row"]
        places, moving = np.zeros(guide.count, complex), np.zeros(guide.count, bool)
        places[rows[active]], moving[rows[active]] = position[active], True
        waypoints, remaining = guide.update(as_pairs(places), moving)
        return as_complex(waypoints)[rows], remaining[rows]

    def _plan(self, level: Level, position: np.ndarray, radius: np.ndarray, active: np.ndarray) -> Guide:
        """Route the agents that need it. All are routed anew only for a new size of agent, or when rows run out."""
        agents = self._agents
        if self._guide is not None and not (agents["needs_route"] & active).any():
            return self._guide
        sizes = radius
        if len({*self._meshes, *radius[active].tolist()}) > MOST_EXACT_SIZES:
            step = RADIUS_STEP * 2 ** int(np.log2(size_of(radius)))
            sizes = np.round(np.ceil(radius / step - 1e-9) * step, 9)
        new_sizes = sorted(set(sizes[agents["needs_route"] & active].tolist()) - set(self._meshes))
        if self._guide is None or new_sizes or self._guide.count < len(agents):
            for size in sorted(set(sizes[active].tolist()) - set(self._meshes)):
                margin = PATH_MARGIN * size_of(np.array(size))
                self._meshes[size] = fallback_meshes(level, dataclasses.replace(self._body, radius=size), [margin])
            self._guide = Guide(list(self._meshes.values()), 2 * len(agents))
            agents["row"], agents["needs_route"] = -1, True
        rowless = agents["row"] < 0
        agents["row"][rowless] = np.setdiff1d(np.arange(self._guide.count), agents["row"])[: rowless.sum()]
        due = agents["needs_route"] & active
        index_of = {size: index for index, size in enumerate(self._meshes)}
        meshes = [index_of[size] for size in sizes[due].tolist()]
        self._guide.assign(agents["row"][due], meshes, as_pairs(position[due]), as_pairs(agents["goal"][due]))
        agents["needs_route"] = False
        return self._guide
