"""When a pilot's bots get paths, and how much searching one call may do. Lengths are in the space's units."""

import functools
import math
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pymunk

from navgym.crowd.teams.arrival import WALL_SKIN
from navgym.crowd.teams.state import BOT
from navgym.planning.follower import begin_path
from navgym.planning.from_goal import path_from, resume
from navgym.planning.path import PATH_POINT
from navgym.planning.search import SEARCHING
from navgym.planning.segments import SEGMENT
from navgym_agents.pilot.space.fixed_shapes import FixedShapes
from navgym_agents.pilot.space.jams import find_jams
from navgym_agents.pilot.space.piloted import PILOTED
from navgym_agents.pilot.space.planner import Planner
from navgym_agents.pilot.space.routes import ROUTE, PlannedRoutes, follow_routes, is_straight
from navgym_agents.pilot.space.shapes import EVERYTHING, collides, filters_of
from navgym_agents.pilot.space.shared import SharedSpace

SIZE_STEP = 1.02  # clearances are rounded up to a power of this, so that bots of about one size share a grid
# A call's budget, in nodes searched. It grows with what the call costs anyway, so that no call stands out.
BUDGET, BUDGET_PER_BOT, BUDGET_PER_SHAPE, PATH_WORK = 3000, 500, 60, 300
LOOKS, LOOKS_WHEN_CUT_OFF = 16, 64  # at shapes, for changes, in each frame
SURROUNDINGS = 6.0  # radii
NEW_GOAL = 30.0  # clearances by which a goal may move while the search for it goes on


class Marks(NamedTuple):
    """What pymunk does not know of the way."""

    hazards: frozenset[pymunk.Shape]
    floors: frozenset[pymunk.Shape]
    segments: bytes = b""  # SEGMENTs that belong to no shape

    def with_segments(self, segments: np.ndarray) -> "Marks":
        return self._replace(segments=self.segments + segments.tobytes())

    def blocks(self, filters: frozenset[pymunk.ShapeFilter], shape: Any, contact: tuple[int, ...]) -> bool:
        return shape in self.hazards or (shape not in self.floors and collides(contact, filters))


class SpaceRouter:
    """The routes of one pilot's bots. A bot has a path whenever a wall stands between it and its goal."""

    def __init__(self, shared: SharedSpace, bodies: Sequence[pymunk.Body], radii: np.ndarray, marks: Marks) -> None:
        _load_kernels()
        self._shared, self._bodies, self._radii, self._marks = shared, bodies, radii, marks
        self.routes = PlannedRoutes(np.zeros(len(bodies), ROUTE), np.zeros((len(bodies), 64), PATH_POINT))
        self._positions, self._goals = np.zeros((2, len(bodies)), complex)
        self._key, self._is_cut_off = weakref.ref(self), False
        self._filters = [filters_of(body) for body in bodies]
        self.planners = [self._planner_for(row) for row in range(len(bodies))]
        self._group()
        self.reset()

    def reset(self) -> None:
        self.routes.records[:] = 0
        self.routes.records["goal"] = np.nan

    def adopt(self, routes: PlannedRoutes) -> None:
        """Give the first bots these routes. Those that lead nowhere are planned again."""
        count, room = routes.paths.shape
        self.routes = PlannedRoutes(self.routes.records, np.zeros((len(self._bodies), room), PATH_POINT))
        for table, given in zip(self.routes, routes, strict=True):
            table[:count] = given
        records = self.routes.records
        records["is_due"] |= (records["path_points"] > 0) & (records["end"] != records["goal"])

    def watch(self) -> bool:
        """Take in what has changed in the space. Whether any of it matters to these bots."""
        self._shared.update_fixed(LOOKS_WHEN_CUT_OFF if self._is_cut_off else LOOKS)
        changed = False
        for planner, rows in self._rows.items():
            planner.catch_up()
            if planner.version != self._versions[planner]:
                self._doubt_routes(planner, rows)
                changed, self._versions[planner] = True, planner.version
        return changed

    def look_round(self, row: int, position: complex, is_stuck: bool) -> None:
        """For a bot that is held up: read the shapes round it afresh."""
        shared, reach, filters = self._shared, SURROUNDINGS * self._radii[row], filters_of(self._bodies[row])
        shapes = shared.space.bb_query(pymunk.BB.newForCircle((position.real, position.imag), reach), EVERYTHING)
        (shared.fixed.suspect if is_stuck else shared.fixed.look_at)(shapes)
        if filters != self._filters[row]:
            self._filters[row] = filters
            self.planners[row] = self._planner_for(row)
            self.routes.records["goal"][row] = np.nan
            self._group()

    def rethink(self, chosen: np.ndarray) -> None:
        """Search again for the bots of this mask, which are in a jam."""
        for planner, rows in self._rows.items():
            if len(planner.segments):
                for flag in ("is_due", "is_jammed"):
                    self.routes.records[flag][rows] |= chosen[rows]

    def is_straight(self, row: int, position: complex, target: complex) -> bool:
        """Whether a bot can get to the target without a path."""
        return is_straight(self.planners[row].search.walls, position, target)

    def follow(self, positions: np.ndarray, goals: np.ndarray, shapes_read: int) -> np.ndarray:
        """The bots' ROUTE records, brought up to date."""
        self._positions, self._goals = positions, goals
        budget = (BUDGET + BUDGET_PER_BOT * len(goals) + BUDGET_PER_SHAPE * shapes_read) // len(self._rows)
        for planner, rows in self._rows.items():
            if follow_routes(planner.search.walls, self.routes, rows, positions, goals):
                for row in rows[self.routes.records["is_due"][rows]].tolist():
                    planner.queue.setdefault((self._key, row), None)
            if planner.queue:
                _serve(planner, budget)
                follow_routes(planner.search.walls, self.routes, rows, positions, goals)
        return self.routes.records

    def cut_off(self) -> np.ndarray:
        """Whose goal lies on open ground that it cannot get to."""
        cut_off = self._ends_short()
        for row in np.flatnonzero(cut_off):
            goal = (self._goals[row].real, self._goals[row].imag)
            hits = self._shared.space.point_query(goal, self._radii[row], EVERYTHING)
            poses, blocks = self._shared.fixed.poses, functools.partial(self._marks.blocks, self._filters[row])
            in_wall = any((pose := poses.get(hit.shape)) and blocks(hit.shape, pose.contact) for hit in hits)
            cut_off[row] = (
                not in_wall or abs(self.routes.records["end"][row] - self._goals[row]) > 20 * self._radii[row]
            )
        return cut_off

    def _ends_short(self) -> np.ndarray:
        records = self.routes.records
        return (records["path_points"] > 0) & (np.abs(records["end"] - self._goals) > self._radii)

    def _planner_for(self, row: int) -> Planner:
        steps = math.ceil(math.log(self._radii[row] * (1 + WALL_SKIN) / 0.98, SIZE_STEP))
        shared, marks, filters = self._shared, self._marks, self._filters[row]
        blocks, extra = functools.partial(marks.blocks, filters), np.frombuffer(marks.segments, SEGMENT)
        return shared.planner((steps, filters, marks), lambda: Planner(shared.fixed, SIZE_STEP**steps, blocks, extra))

    def _group(self) -> None:
        rows: dict[Planner, list[int]] = {}
        for row, planner in enumerate(self.planners):
            rows.setdefault(planner, []).append(row)
        self._rows = {planner: np.array(own) for planner, own in rows.items()}
        self._versions = {planner: planner.version for planner in rows}

    def _doubt_routes(self, planner: Planner, rows: np.ndarray) -> None:
        """Plan again for each bot whose path might pass a change, or might now be shorter by way of it."""
        records, count = self.routes.records, planner.version - self._versions[planner]
        doubts = self._ends_short()[rows] | (count > len(planner.changes))
        positions, goals, remaining = self._positions[rows], self._goals[rows], records["remaining"][rows]
        for centre, radius in list(planner.changes)[-count:]:
            by_way_of = np.abs(positions - centre) + np.abs(goals - centre)
            doubts |= by_way_of < remaining + 2 * (radius + 2 * planner.clearance)
        records["is_due"][rows] |= doubts & (records["path_points"][rows] > 0)

    def search(self, planner: Planner, row: int) -> bool:
        """Go on with one bot's search. False if the budget ran out first."""
        route, search, goal = self.routes.records[row], planner.search, self._goals[row]
        if not route["is_due"] or self.planners[row] is not planner or np.isnan(goal):
            return True
        started = planner.queue[self._key, row]
        if started is None or abs(started[0] - goal) > NEW_GOAL * planner.clearance:
            started = planner.queue[self._key, row] = (goal, planner.version)
            records, piloted = self._shared.records, self._shared.piloted
            planner.note_jams(records.now, lambda: find_jams(records.bots, piloted.table))
            if planner.searched_version != planner.version:
                search.flood["goal"] = np.nan
                planner.searched_version = planner.version
        first = resume(search, self._positions[row], started[0])
        if first == SEARCHING:
            return False
        path = path_from(search, self._positions[row], first) if first >= 0 else np.empty(0, PATH_POINT)
        search.search.frontier["budget"] -= PATH_WORK + len(path)
        position = self._positions[row]
        is_no_detour = len(path) and path["left"][0] < abs(goal - position) + planner.clearance
        if route["is_jammed"] and is_no_detour and self.is_straight(row, position, goal):
            path = path[:0]
        route["is_jammed"] = False
        if len(path) > self.routes.paths.shape[1]:
            self.routes = self.routes._replace(paths=np.pad(self.routes.paths, ((0, 0), (0, len(path)))))
        self.routes.paths[row, : len(path)] = path
        begin_path(route, len(path))
        route["goal"] = started[0]
        route["is_due"] = started[1] != planner.version
        if len(path):
            route["end"], route["remaining"] = path["place"][-1], path["left"][0]
        self._is_cut_off = bool(self._ends_short().any())
        return True


def _serve(planner: Planner, budget: int) -> None:
    """First come, first served, whichever pilot they belong to."""
    frontier = planner.search.search.frontier[0]
    frontier["budget"] = budget
    while planner.queue and frontier["budget"] > 0:
        owner, row = request = next(iter(planner.queue))
        if (router := owner()) is not None and not router.search(planner, row):
            return
        del planner.queue[request]


@functools.cache
def _load_kernels() -> None:
    """Plan once in an empty space, so that the first real search does not wait for the compiler."""
    space = pymunk.Space()
    planner = Planner(FixedShapes(space, bool), 1.0, bool, np.zeros(0, SEGMENT))  # type: ignore[arg-type]
    planner.forget_nodes(np.zeros(1, bool))
    planner.note_jams(0.0, lambda: find_jams(np.zeros(0, BOT), np.zeros(0, PILOTED)))
    routes, point = PlannedRoutes(np.zeros(1, ROUTE), np.zeros((1, 2), PATH_POINT)), np.zeros(1, complex)
    planner.search.search.frontier["budget"] = BUDGET
    path_from(planner.search, 0j, resume(planner.search, 0j, 0j))
    begin_path(routes.records[0], 0)
    follow_routes(planner.search.walls, routes, np.zeros(1, np.int64), point, point)
    is_straight(planner.search.walls, 0j, 0j)
