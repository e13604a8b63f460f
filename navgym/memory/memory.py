"""The memory of many bots."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navgym.compiled import run_on_cores
from navgym.geometry import as_pairs
from navgym.memory.guidance import PROGRESS_DISTANCE, Trips, follow_routes
from navgym.memory.sensing import Scans, take_scans
from navgym.memory.state import BOT, MAX_STALLS, blank_store

LEAST_RADIUS = 0.1  # metres; all distances scale with the radius, and a smaller bot would remember too little
SCAN_PERIOD = 0.2  # seconds; scans that come more often add little
TURN_COST = 4.0  # radii
PERSON_SHIFT, PERSON_REACH = 0.5, 0.3  # radii, and metres
PATIENCE = 2.0  # seconds, besides those that it takes to turn round and to leave


class Mobility(NamedTuple):
    """Each is one number, or one per bot."""

    radius: Any  # half of the narrowest gap that it passes
    max_speed: Any
    max_turn_rate: Any = np.inf
    turn_radius: Any = 0.0  # a car's, which goes further to avoid turning round


class Memory:
    """Remembers where `count` bots' scans have hit something, and guides each along a route through the rest.

    Places are complex numbers in metres. `reset` a bot before its first scan.
    """

    def __init__(self, count: int) -> None:
        self._store = blank_store(count)
        self._store.bot["radius"] = LEAST_RADIUS
        self._waypoint, self._remaining = np.zeros(count, complex), np.zeros(count)

    @property
    def nbytes(self) -> int:
        """The size of all that is kept, which never changes."""
        return sum(array.nbytes for array in self._store)

    def reset(self, rows: ArrayLike, mobility: Mobility) -> None:
        """Have these bots forget everything."""
        bots, rows, radius = self._store.bot, np.asarray(rows), np.maximum(mobility.radius, LEAST_RADIUS)
        bots[rows], self._store.stalls["lifetime"][rows] = np.zeros((), BOT), 0.0
        bots["radius"][rows], bots["turn_cost"][rows] = radius, TURN_COST + 2 * np.pi * mobility.turn_radius / radius
        bots["patience"][rows] = (
            PATIENCE + 2 * PROGRESS_DISTANCE * radius / mobility.max_speed + np.pi / mobility.max_turn_rate
        )

    def sense(self, scans: Scans) -> None:
        run_on_cores(take_scans, len(scans.rows), self._store, scans, _directions(scans.angles.tobytes()), grain=32)

    def avoid(self, row: int, people: np.ndarray) -> None:
        """Have a bot's route keep away from people who stand at these places, where it can."""
        bot, kept = self._store.bot[row], self._store.stalls[row, MAX_STALLS:]
        places, before = (people[: len(kept)] - bot["origin"]) / bot["radius"], kept["place"][kept["lifetime"] > 0]
        if len(places) != len(before) or np.abs(places - before).max(initial=0.0) > PERSON_SHIFT:
            kept["place"][: len(places)], kept["lifetime"] = (
                places,
                np.where(np.arange(len(kept)) < len(places), np.inf, 0.0),
            )
            bot["added_cost"], bot["plan_wait"] = np.inf, 0.0
            self._forget_near(row, places, PERSON_REACH / bot["radius"])  # it has taken their legs for posts

    def _forget_near(self, row: int, places: np.ndarray, reach: float) -> None:
        store, bot = self._store, self._store.bot[row]
        points = store.x[row, : bot["points"]] + 1j * store.y[row, : bot["points"]]
        is_kept = np.abs(points[:, None] - places).min(axis=1, initial=np.inf) > reach
        bot["points"], bot["near"] = np.count_nonzero(is_kept), np.count_nonzero(is_kept[: bot["near"]])
        store.x[row, : bot["points"]], store.y[row, : bot["points"]] = points[is_kept].real, points[is_kept].imag

    def guide(
        self, position: np.ndarray, heading: np.ndarray, goal: np.ndarray, elapsed: np.ndarray, wanted: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each bot's waypoint and the length left, `elapsed` seconds after the last call. Only the `wanted` change."""
        trips = Trips(position, heading, goal, elapsed, wanted, self._waypoint, self._remaining)
        run_on_cores(follow_routes, len(wanted), self._store, trips, grain=32)
        return self._waypoint.copy(), self._remaining.copy()

    def route(self, row: int) -> np.ndarray:
        """The (k, 2) points that a bot has left, from its waypoint to its goal."""
        bot = self._store.bot[row]
        places = np.append(self._store.route["place"][row, bot["target"] + 1 : bot["path_points"]], bot["goal"])
        return as_pairs(np.append(self._waypoint[row], bot["origin"] + places * bot["radius"]))

    def plan(self, row: int) -> np.ndarray:
        """The (k, 2) points of a bot's plan that it has not passed, with no corner cut."""
        bot = self._store.bot[row]
        return as_pairs(
            bot["origin"] + self._store.route["place"][row, bot["passed"] : bot["path_points"]] * bot["radius"]
        )

    def points(self, row: int) -> np.ndarray:
        """The (k, 2) points on obstacles that a bot remembers."""
        bot, store = self._store.bot[row], self._store
        places = store.x[row, : bot["points"]].astype(float) + 1j * store.y[row, : bot["points"]]
        return as_pairs(bot["origin"] + places * bot["radius"])


@functools.lru_cache(maxsize=32)
def _directions(angles: bytes) -> np.ndarray:
    return np.exp(1j * np.frombuffer(angles))
