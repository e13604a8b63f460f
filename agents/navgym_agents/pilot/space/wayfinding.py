"""From a pilot's goals to its waypoints: by the user's navmesh while that holds true, and else by its own paths."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pymunk

from navgym.compiled import lean_kernel
from navgym.geometry import as_complex
from navgym.level.barriers import compile_level
from navgym.navmesh import NavMesh
from navgym.navmesh.navigator import Navigator
from navgym_agents.pilot.disc_bots import DiscBots
from navgym_agents.pilot.roster import PilotRoster
from navgym_agents.pilot.space.jams import find_rethinkers
from navgym_agents.pilot.space.levels import compare
from navgym_agents.pilot.space.perception import SpacePerception
from navgym_agents.pilot.space.router import Marks, SpaceRouter
from navgym_agents.pilot.space.routes import PlannedRoutes
from navgym_agents.pilot.space.shared import SharedSpace
from navgym_agents.pilot.space.terrain import meshes_in_metres

FREE, STALLED, LONG_STALLED = range(3)
LONG_STALL = 3.0  # in the bot's tempo


class Ways(NamedTuple):
    routes: PlannedRoutes | None
    are_own: bool  # whether the bots follow these, rather than the navmesh


class Wayfinder:
    """Pilot's route stage. Set `goals` before each call: complex, in the space's units, and NaN for none."""

    def __init__(
        self,
        shared: SharedSpace,
        bodies: Sequence[pymunk.Body],
        bots: DiscBots,
        roster: PilotRoster,
        perception: SpacePerception,
        marks: Marks,
        navmesh: NavMesh | None,
        plans: bool,
    ) -> None:
        self._shared, self._bodies, self._bots = shared, bodies, bots
        self._roster, self._perception = roster, perception
        self._marks, self._navmesh, self._plans = marks, navmesh, plans
        self._holdups = np.zeros(len(bodies), np.int64)
        self._looked_at = np.zeros(len(bodies))
        self._rethinkers = np.zeros(len(bodies), bool)
        self._is_prepared = False
        self.goals = np.full(len(bodies), complex(np.nan, np.nan))
        self.navigator: Navigator | None = None
        self.router: SpaceRouter | None = None

    def prepare(self) -> None:
        """Read the space's fixed shapes. That waits until they are needed, as a game may build its level late."""
        if self._is_prepared:
            return
        shared, bots, marks, navmesh = self._shared, self._bots, self._marks, self._navmesh
        radii = bots.radius * bots.scale
        if navmesh is not None:
            meshes = meshes_in_metres(navmesh, float(bots.radius.max()), float(bots.margin.max()), bots.scale)
            if navmesh not in shared.comparisons:
                level, planner = meshes[-1].level, SpaceRouter(shared, self._bodies[:1], radii[:1], marks).planners[0]
                shared.comparisons[navmesh] = compare(level, compile_level(level, meshes[-1].body), bots.scale, planner)
                _warn(shared.comparisons[navmesh][1], self._plans)
            missing, complaint = shared.comparisons[navmesh]
            if not (complaint and self._plans):
                self.navigator = Navigator(meshes, len(self._bodies))
                marks = marks.with_segments(missing)
        if self._plans:
            self.router = SpaceRouter(shared, self._bodies, radii, marks)
        self._is_prepared = True

    def reset(self) -> None:
        for part in (self.navigator, self.router):
            if part is not None:
                part.reset()

    def __call__(self, moved: np.ndarray) -> None:
        self.prepare()
        worlds, scale = self._bots.worlds, self._bots.scale
        positions = as_complex(worlds.team.position)
        if self.router is not None:
            self._watch(self.router, positions * scale)
        goals = self.goals / scale
        if self.navigator is not None:
            self._follow_navmesh(self.navigator, positions, goals)
        if self.navigator is not None:
            return
        if self.router is not None:
            routes = self.router.follow(positions * scale, self.goals, self._perception.shapes_read)
            worlds.aim(routes["end"] / scale, routes["waypoint"] / scale, routes["remaining"] / scale)
        else:
            worlds.aim(goals, goals, np.abs(goals - positions))

    def _follow_navmesh(self, navigator: Navigator, positions: np.ndarray, goals: np.ndarray) -> None:
        """A bot that is cut off goes as near as it can. One that is off the navmesh needs a path of its own."""
        waypoints, remaining = navigator.aim(positions, goals)
        is_cut_off = ~navigator.guide.has_path & ~np.isnan(goals)
        if is_cut_off.any():
            ends = np.where(is_cut_off, as_complex(navigator.guide.ends), goals)
            remaining = np.where(is_cut_off, remaining - np.abs(goals - ends), remaining)
            goals = ends
            if self.router is not None and (ends == positions)[is_cut_off].any():
                self.navigator = None
        self._bots.worlds.aim(goals, waypoints, remaining)

    def cut_off(self) -> np.ndarray:
        if self.navigator is not None:
            return ~self.navigator.guide.has_path & ~np.isnan(self.goals)
        return np.zeros(len(self._bodies), bool) if self.router is None else self.router.cut_off()

    def ways(self, rows: Any) -> Ways | None:
        if not self._is_prepared:
            return None
        routes = None if self.router is None else PlannedRoutes(*(table[rows].copy() for table in self.router.routes))
        return Ways(routes, self.navigator is None)

    def resume(self, ways: Ways) -> None:
        """Take up the routes of the first bots."""
        self.prepare()
        if self.router is not None and ways.are_own:
            self.navigator = None
            if ways.routes is not None:
                self.router.adopt(ways.routes)

    def _watch(self, router: SpaceRouter, positions: np.ndarray) -> None:
        """The navmesh is given up once a fixed shape changes, or stands where the navmesh leads."""
        records, rows = self._roster.shared.bots, self._roster.rows
        is_outdated = router.watch()
        if _find_holdups(records, rows, self._looked_at, self._holdups):
            for row in np.flatnonzero(self._holdups).tolist():
                router.look_round(row, positions[row], is_stuck=self._holdups[row] == LONG_STALLED)
                if self.navigator is not None:
                    waypoint = records["waypoint"][rows[row]] * self._bots.scale
                    is_outdated |= not router.is_straight(row, positions[row], waypoint)
        if self.navigator is None and find_rethinkers(records, rows, self._rethinkers):
            router.rethink(self._rethinkers)
        if is_outdated:
            self.navigator = None


def _warn(complaint: str, plans: bool) -> None:
    if complaint:
        warnings.warn(
            f"The navmesh disagrees with the space: {complaint}{', so it is not used' if plans else ''}. "
            "Check its scale, and if y points down in your game, load its level with y_down=True.",
            stacklevel=4,
        )


@lean_kernel
def _find_holdups(bots: np.ndarray, rows: np.ndarray, looked_at: np.ndarray, holdups: np.ndarray) -> bool:
    """A stall is reported once in each `tempo` that it lasts."""
    found = False
    for index in range(len(rows)):
        bot = bots[rows[index]]
        stalled = bot.progress.stalled
        holdups[index] = FREE
        looked_at[index] = min(looked_at[index], stalled)
        if stalled > looked_at[index] + bot.tempo:
            looked_at[index] = stalled
            is_long = max(stalled, bot.stay.stalled) > LONG_STALL * bot.tempo + bot.sluggishness
            holdups[index] = LONG_STALLED if is_long else STALLED
            found = True
    return found
