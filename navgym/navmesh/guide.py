"""Path following for many agents at once."""

import contextlib
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navgym.compiled import run_on_cores
from navgym.errors import NavgymError
from navgym.geometry import as_complex, as_pairs
from navgym.navmesh.follow import AGENT, LOST, waypoint_of
from navgym.navmesh.mesh import join_meshes
from navgym.navmesh.navmesh import NavMesh
from navgym.navmesh.plan import CHOICE, DUE, Levels, PathFollowers, follow_all, plan_due

MAX_AGENTS = 10_000_000
FIRST_ROOM = 32  # turns to a route; it grows as needed
SPARE_ROOM = 8  # for corners that are put back on a route
LAST_RESORT_REACH = 3.0  # metres off the tightest mesh within which an agent or a goal is still guided
LEAST_NEAR = 0.02  # metres

_FOUND = np.dtype([("waypoint", "c16"), ("remaining", "f8")])


@dataclass(frozen=True)
class Routes:
    """Trips that `Guide.plan_ahead` planned, good for any guide over the same meshes. Index it as an array of trips."""

    agents: np.ndarray
    turns: np.ndarray
    lengths: np.ndarray  # infinite where there is no path
    side_count: int  # of the meshes, to tell them from others

    def __len__(self) -> int:
        return len(self.agents)

    def __getitem__(self, trips: Any) -> "Routes":
        trips = trips if isinstance(trips, slice) else np.atleast_1d(trips)
        return Routes(self.agents[trips], self.turns[trips], self.lengths[trips], self.side_count)


class Guide:
    """Gives each of `count` agents its next waypoint, and the length of the way left.

    `meshes[i]` holds level i's meshes from the widest margin to none, such as `(roomy, bare)`. Each trip is planned
    on the first that has a path without a long detour.
    """

    def __init__(self, meshes: Sequence[Sequence[NavMesh]], count: int) -> None:
        levels = _as_levels(meshes)
        _require_whole("A Guide's count", count, 0, MAX_AGENTS)
        distinct = {mesh: index for index, mesh in enumerate(dict.fromkeys(mesh for level in levels for mesh in level))}
        choices = [(distinct[mesh], *_leeway(mesh, level[-1])) for level in levels for mesh in level]
        firsts = np.cumsum([0, *map(len, levels)])
        self._levels = Levels(join_meshes([mesh.arrays for mesh in distinct]), np.array(choices, CHOICE), firsts)
        self._origins = np.array([level[0].arrays.meshes["origin"][0] for level in levels])
        self._followers = PathFollowers(np.zeros(count, AGENT), np.zeros((count, FIRST_ROOM), np.int32))
        self._followers.agents["level"] = self._followers.agents["mesh"] = LOST
        self._positions = np.zeros(count, complex)
        self._found = np.zeros(count, _FOUND)
        self.count = count

    def plan_ahead(self, level_indices: ArrayLike, starts: ArrayLike, goals: ArrayLike) -> Routes:
        """Plan trips once, so that `assign(..., routes=routes[trips])` has nothing to search for."""
        positions = _as_points(starts, "starts")
        agents = np.zeros(len(positions), AGENT)
        try:
            agents["level"], agents["mesh"], agents["wait"] = level_indices, LOST, DUE
        except (TypeError, ValueError, OverflowError):
            raise NavgymError(f"Give one level index, or one for each of the {len(positions)} trips.") from None
        if not ((agents["level"] >= 0) & (agents["level"] < len(self._origins))).all():
            raise NavgymError(f"Level indices must be from 0 to {len(self._origins) - 1}.")
        agents["origin"] = self._origins[agents["level"]]
        agents["wanted"] = _as_points(goals, "goals", 1, len(positions)) - agents["origin"]
        followers = self._planned(PathFollowers(agents, np.zeros((len(agents), FIRST_ROOM), np.int32)), positions)
        lengths = np.abs(agents["target"] + agents["origin"] - positions) + agents["beyond"]
        lengths[~_has_path(agents)] = np.inf
        return Routes(agents, followers.routes, lengths, len(self._levels.pool.sides))

    def assign(
        self,
        rows: ArrayLike,
        level_indices: ArrayLike,
        positions: ArrayLike,
        goals: ArrayLike,
        routes: Routes | None = None,
    ) -> None:
        """Start the agents `rows` on new trips. `routes`, if given, are these same trips planned ahead."""
        rows = np.asarray(rows)
        if not rows.size:
            return
        try:
            count = self._positions[rows].size
        except IndexError:
            raise NavgymError(f"rows must be whole numbers from 0 to {self.count - 1}, not {rows}.") from None
        points = _as_points(positions, "positions", 1, count)
        if routes is None:
            routes = self.plan_ahead(level_indices, positions, goals)
        elif not isinstance(routes, Routes) or len(routes) not in (1, count):
            raise NavgymError(f"routes must come from plan_ahead, with one trip for each of the {count} rows.")
        elif routes.side_count != len(self._levels.pool.sides):
            raise NavgymError("These routes were planned on other meshes. Plan them with this guide's plan_ahead.")
        room = routes.turns.shape[1]
        self._followers = _with_room(self._followers, room)
        self._followers.agents[rows], self._followers.routes[rows, :room] = routes.agents, routes.turns
        self._positions[rows] = points

    def update(self, positions: ArrayLike, active: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each agent's waypoint, (count, 2), and the length of its path from where it is, (count,).

        An agent without a path is led to the nearest place that it can reach, and its length includes the straight
        distance from there. One that is not `active` keeps its route.
        """
        self._positions[:] = _as_points(positions, "positions", self.count)
        if active is not None and np.size(active) != self.count:
            raise NavgymError(f"active must have a flag for each of the {self.count} agents, not {np.size(active)}.")
        mask = np.ones(self.count, bool) if active is None else np.array(active, bool).reshape(self.count)
        arguments = (self._levels.pool, self._followers, self._positions, mask, self._found)
        run_on_cores(follow_all, self.count, *arguments, grain=1024)
        due = np.flatnonzero(self._followers.agents["wait"] <= DUE)
        if len(due):
            self._plan_again(due)
        return as_pairs(self._found["waypoint"]), self._found["remaining"].copy()

    @property
    def has_path(self) -> np.ndarray:
        """For each agent, whether it can reach its goal."""
        return _has_path(self._followers.agents)

    @property
    def ends(self) -> np.ndarray:
        """(count, 2) where each route ends: at the goal, or else as near to that as the agent can get."""
        agents = self._followers.agents
        return as_pairs(np.where(agents["mesh"] == LOST, self._positions, agents["goal"] + agents["origin"]))

    def route(self, row: int) -> np.ndarray:
        """The points that an agent has left, (k, 2), from its waypoint to its goal."""
        _require_whole("row", row, -self.count, self.count - 1)
        agent, route, turns = self._followers.agents[row], self._followers.routes[row], self._levels.pool.turns
        if agent["mesh"] == LOST:
            return as_pairs(self._positions[[row]])
        depth = waypoint_of(turns, agent, route, self._positions[row] - agent["origin"])[2]
        goal_is_off_mesh = depth >= 0 and abs(agent["end"] - agent["goal"]) > 1e-5
        points = [*turns["inset"][route[: max(depth, 0)][::-1]], *[agent["end"]] * int(goal_is_off_mesh), agent["goal"]]
        return as_pairs(np.array(points) + agent["origin"])

    def _plan_again(self, rows: np.ndarray) -> None:
        positions, found = self._positions[rows], self._found[rows]
        followers = self._planned(PathFollowers(self._followers.agents[rows], self._followers.routes[rows]), positions)
        follow_all(0, len(rows), self._levels.pool, followers, positions, np.zeros(len(rows), bool), found)
        self._followers = _with_room(self._followers, followers.routes.shape[1])
        self._followers.agents[rows], self._followers.routes[rows] = followers
        self._found[rows] = found

    def _planned(self, followers: PathFollowers, positions: np.ndarray) -> PathFollowers:
        while True:
            run_on_cores(plan_due, len(positions), self._levels, followers, positions, grain=8)
            if not (followers.agents["wait"] == DUE).any():
                return followers
            followers = _with_room(followers, int(followers.agents["depth"].max()) + SPARE_ROOM)


def _has_path(agents: np.ndarray) -> np.ndarray:
    return (agents["mesh"] != LOST) & (agents["goal"] == agents["wanted"])


def _require_whole(name: str, value: Any, least: int, most: int) -> None:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise NavgymError(f"{name} must be a whole number from {max(least, 0)} to {most:,}, not {value!r}.")


def _as_levels(meshes: Any) -> list[list[NavMesh]]:
    with contextlib.suppress(TypeError):
        levels = [list(dict.fromkeys(level)) for level in meshes]
        if levels and all(level and all(isinstance(mesh, NavMesh) for mesh in level) for level in levels):
            return levels
    raise NavgymError("A Guide needs at least one level, and at least one NavMesh for each level, as in [[mesh]].")


def _as_points(value: ArrayLike, name: str, *counts: int) -> np.ndarray:
    """Complex points, as many as one of `counts` if any are given."""
    with contextlib.suppress(TypeError, ValueError):
        numbers = np.asarray(value, float)
        if numbers.ndim < 2 or numbers.shape[-1] == 2:
            points = as_complex(numbers.reshape(-1, 2))
            if not counts or len(points) in counts:
                return points
    raise NavgymError(f"{name} must be {f'{counts[-1]} ' if counts else ''}rows of [x, y], not {reprlib.repr(value)}.")


def _with_room(followers: PathFollowers, room: int) -> PathFollowers:
    missing = room - followers.routes.shape[1]
    return (
        PathFollowers(followers.agents, np.pad(followers.routes, ((0, 0), (0, missing)))) if missing > 0 else followers
    )


def _leeway(mesh: NavMesh, tightest: NavMesh) -> tuple[float, float]:
    """How far off a mesh an agent may be, and how near to a waypoint before it heads for the next."""
    margin = mesh.radius - tightest.radius
    if mesh is tightest:
        return LAST_RESORT_REACH, LEAST_NEAR
    # A room's corner is 1.4 margins from the roomy mesh, and the foot of a ledge a whole radius.
    reach = max(1.5 * margin, 1.1 * mesh.radius if len(mesh.arrays.fences) else 0.0) + LEAST_NEAR
    return reach, max(0.6 * margin, LEAST_NEAR)
