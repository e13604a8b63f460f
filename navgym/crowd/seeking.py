"""Preferred velocities that lead a crowd's agents to their goals."""

import dataclasses

import numpy as np

from navgym.body import Body
from navgym.crowd.defaults import size_of
from navgym.crowd.traffic.rules import apply_rules
from navgym.crowd.traffic.state import BOT, TIE, Scene, new_bots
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
PATIENCE = 2.0  # seconds over which being held up builds and fades
TOLERATED = 0.3  # the part of its speed that an agent loses before it bears aside
MOOD_TIME = 8.0  # mean seconds for which an agent keeps to its way of bearing aside
SIDESTEPS = (-1.9, 0.5)  # radians, left being positive: mostly to the right, so that a knot starts to turn
TOLERANCE = 0.1  # of the radius
LEAST_TOLERANCE = 1e-3  # metres
HEAD_START = 3.0  # seconds by which each doubling of an agent's priority puts it ahead in a stand-off

# `row` is the agent's place in the guide, or -1 before it has a route. A goal of NaN is none.
SEEKER = np.dtype(
    [("goal", "c16"), ("held_up", "f8"), ("sidestep", "f8"), ("row", "i8"), ("needs_route", "?"), ("is_cut_off", "?")]
)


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
        count = len(radius)
        lots = TIE * self._rng.random(count) - HEAD_START * np.log2(priority)
        bots = new_bots(radius, max_speed, dt, np.maximum(TOLERANCE * radius, LEAST_TOLERANCE), lots)
        self._bots = np.concatenate([self._bots, bots], dtype=BOT)
        added = np.zeros(count, SEEKER)
        added["goal"], added["row"] = complex(np.nan, np.nan), -1
        added["sidestep"] = self._rng.uniform(*SIDESTEPS, count)
        self._agents = np.concatenate([self._agents, added])

    def keep(self, kept: np.ndarray) -> None:
        self._agents, self._bots = self._agents[kept], self._bots[kept]

    def set_goals(self, indices: np.ndarray, goals: np.ndarray) -> None:
        self._agents["goal"][indices], self._agents["needs_route"][indices] = goals, True

    def preferred(self, position: np.ndarray, velocity: np.ndarray, dt: float) -> np.ndarray:
        """(agents, 2): towards the next waypoint and bearing aside while held up, unless the traffic rules steer."""
        bots, has_goal = self._bots, ~np.isnan(self._agents["goal"])
        self._now += dt
        bots["waypoint"], bots["remaining"] = self._waypoints(as_complex(position), bots["radius"], has_goal)
        bots["now"] = self._now
        bots["goal"] = self._agents["goal"]
        self._agents["is_cut_off"] = False
        if self._guide is not None and has_goal.any():
            self._stop_short(self._guide, has_goal)
        everyone, rows, radius = np.ones((1, len(bots)), bool), np.arange(len(bots))[None], bots["radius"].copy()
        scene = Scene(position[None], velocity[None], radius[None], everyone, everyone, rows, np.zeros(1, np.int64))
        apply_rules(scene, self._walls, bots)

        ahead = bots["waypoint"] - as_complex(position)
        heading = ahead / np.maximum(np.abs(ahead), 1e-12)
        speed = np.minimum(bots["max_speed"], bots["remaining"] / np.maximum(ARRIVAL_TIME * bots["tempo"], dt))
        lost = 1 - (as_complex(velocity) * heading.conj()).real / np.maximum(speed, 1e-9)
        own = heading * speed * np.exp(1j * self._bearing(np.where(bots["steered"], 0, lost), dt))
        return as_pairs(np.where(bots["steered"], bots["velocity"], own))

    def _stop_short(self, guide: Guide, has_goal: np.ndarray) -> None:
        """Those who cannot reach their goals come to rest where their routes end."""
        agents, bots = self._agents, self._bots
        agents["is_cut_off"] = is_cut_off = has_goal & ~guide.has_path[agents["row"]]
        if is_cut_off.any():
            ends = as_complex(guide.ends)[agents["row"][is_cut_off]]
            bots["remaining"][is_cut_off] -= np.abs(bots["goal"][is_cut_off] - ends)
            bots["goal"][is_cut_off] = ends

    def _bearing(self, lost: np.ndarray, dt: float) -> np.ndarray:
        agents, rng = self._agents, self._rng
        agents["held_up"] += (np.clip(lost, 0, 1) - agents["held_up"]) * min(dt / PATIENCE, 1)
        changing = rng.random(len(agents)) < dt / MOOD_TIME
        agents["sidestep"][changing] = rng.uniform(*SIDESTEPS, changing.sum())
        impatience = np.maximum(agents["held_up"] - TOLERATED, 0) / (1 - TOLERATED)
        return agents["sidestep"] * impatience + rng.normal(0, WOBBLE, len(agents))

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
