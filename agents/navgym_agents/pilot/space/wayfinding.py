"""From a pilot's goals to its waypoints: by the user's navmesh while that holds true, and else by its own paths."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pymunk

from navgym.compiled import lean_kernel
from navgym.geometry import as_complex, as_pairs
from navgym.level.barriers import compile_level
from navgym.navmesh import NavMesh
from navgym_agents.pilot.control_loop import Aim, ControlLoop
from navgym_agents.pilot.space.levels import compare
from navgym_agents.pilot.space.planning.follow import Routes
from navgym_agents.pilot.space.planning.router import Marks, SpaceRouter
from navgym_agents.pilot.space.shared import SharedSpace
from navgym_agents.pilot.space.terrain import Navigator

FREE, WALLED, STALLED, LONG_STALLED = range(4)
LONG_STALL = 3.0  # in the bot's tempo


class Ways(NamedTuple):
    routes: Routes | None
    are_own: bool  # whether the bots follow these, rather than the navmesh or a straight line


class Wayfinder:
    def __init__(
        self,
        shared: SharedSpace,
        bodies: Sequence[pymunk.Body],
        loop: ControlLoop,
        marks: Marks,
        navmesh: NavMesh | None,
        plans: bool,
    ) -> None:
        self._loop, radii = loop, loop.radius * loop.scale
        self._holdups, self._looked_at = np.zeros(len(bodies), np.int64), np.zeros(len(bodies))
        self.navigator: Navigator | None = None
        if navmesh is not None:
            navigator = Navigator(
                navmesh, len(bodies), float(loop.radius.max()), float(np.max(loop.margin)), loop.scale
            )
            if navmesh not in shared.comparisons:
                mesh, planner = navigator.meshes[-1], SpaceRouter(shared, bodies[:1], radii[:1], marks).planners[0]
                shared.comparisons[navmesh] = compare(
                    mesh.level, compile_level(mesh.level, mesh.body), loop.scale, planner
                )
                _warn(shared.comparisons[navmesh][1], plans)
            missing, complaint = shared.comparisons[navmesh]
            if not (complaint and plans):
                self.navigator, marks = navigator, marks.with_segments(missing)
        self.router = SpaceRouter(shared, bodies, radii, marks) if plans else None

    def reset(self) -> None:
        for part in (self.navigator, self.router):
            if part is not None:
                part.reset()

    def aim(self, goals: np.ndarray, shapes_read: int) -> Aim:
        """`goals` are complex, in the space's units."""
        router, scale, positions = self.router, self._loop.scale, as_complex(self._loop.worlds.team.position)
        if router is not None:
            self._watch(router, positions * scale, goals)
            if self.navigator is None and router.is_needed:
                routes = router.follow(positions * scale, goals, shapes_read)
                return Aim(routes["end"] / scale, routes["waypoint"] / scale, routes["remaining"] / scale)
        goals = goals / scale
        if self.navigator is None:
            return Aim(goals, goals, np.abs(goals - positions))
        waypoints, remaining = self.navigator.aim(as_pairs(positions), as_pairs(goals))
        return Aim(goals, as_complex(waypoints), remaining)

    def cut_off(self) -> np.ndarray:
        return np.zeros(len(self._holdups), bool) if self.router is None else self.router.cut_off()

    def _watch(self, router: SpaceRouter, positions: np.ndarray, goals: np.ndarray) -> None:
        """The navmesh is given up once a fixed shape changes, or stands where the navmesh leads."""
        loop, by_navmesh = self._loop, self.navigator is not None
        is_outdated = router.watch(looks=by_navmesh or router.is_needed)
        if _find_holdups(loop.board.bots, loop.rows, self._looked_at, self._holdups):
            for row in np.flatnonzero(self._holdups).tolist():
                holdup = self._holdups[row]
                target = loop.board.bots["waypoint"][loop.rows[row]] * loop.scale if by_navmesh else goals[row]
                if holdup >= STALLED:
                    router.look_round(row, positions[row], blames=holdup == LONG_STALLED)
                if (holdup >= STALLED or not by_navmesh) and not np.isnan(target):
                    is_outdated |= router.check_way(row, positions[row], target)
        if by_navmesh and is_outdated:
            self._give_up_navmesh()

    def past(self, rows: Any) -> Ways:
        router = self.router
        routes = None if router is None else Routes(*(table[rows].copy() for table in router.routes))
        return Ways(routes, router is not None and router.is_needed and self.navigator is None)

    def resume(self, ways: Ways) -> None:
        """Take up the routes of the first bots."""
        if self.router is not None and ways.are_own:
            self._give_up_navmesh()
            if ways.routes is not None:
                self.router.adopt(ways.routes)

    def _give_up_navmesh(self) -> None:
        self.navigator = None
        for planner in self.router.planners if self.router else ():
            planner.was_needed = True


def _warn(complaint: str, plans: bool) -> None:
    if complaint:
        warnings.warn(
            f"The navmesh disagrees with the space: {complaint}{', so it is not used' if plans else ''}. "
            "Check its scale, and if y points down in your game, load its level with y_down=True.",
            stacklevel=5,
        )


@lean_kernel
def _find_holdups(bots: np.ndarray, rows: np.ndarray, looked_at: np.ndarray, holdups: np.ndarray) -> bool:
    """A stall is reported once in each `tempo` that it lasts."""
    found = False
    for index in range(len(rows)):
        bot = bots[rows[index]]
        holdups[index] = WALLED if bot.walled else FREE
        looked_at[index] = min(looked_at[index], bot.stalled)
        if bot.stalled > looked_at[index] + bot.tempo:
            looked_at[index] = bot.stalled
            is_long = max(bot.stalled, bot.lingered) > LONG_STALL * bot.tempo + bot.sluggishness
            holdups[index] = LONG_STALLED if is_long else STALLED
        found |= holdups[index] != FREE
    return found
