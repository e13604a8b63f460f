"""All that the pilots of one space have in common. Whoever uses it holds its lock."""

import threading
import weakref
from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np
import pymunk

from navgym.navmesh import NavMesh
from navgym_agents.pilot.roster import SharedRecords
from navgym_agents.pilot.space.fixed_shapes import FixedShapes
from navgym_agents.pilot.space.piloted import PilotedBodies
from navgym_agents.pilot.space.planner import Planner
from navgym_agents.pilot.space.reader import ShapeCache


class SharedSpace:
    def __init__(self, space: pymunk.Space) -> None:
        self.space = space
        self.lock = threading.RLock()
        self.records = SharedRecords()
        self.piloted = PilotedBodies()
        self.cache = ShapeCache(space, self.piloted)
        self._planners: weakref.WeakValueDictionary[Hashable, Planner] = weakref.WeakValueDictionary()
        self._updated_in = -1
        # For each navmesh, as first seen: the segments that the space lacks, and any complaint.
        self.comparisons: weakref.WeakKeyDictionary[NavMesh, tuple[np.ndarray, str]] = weakref.WeakKeyDictionary()

    @cached_property
    def fixed(self) -> FixedShapes:
        return FixedShapes(self.space, self.piloted.rows.__contains__)

    def planner(self, key: Hashable, build: Callable[[], Planner]) -> Planner:
        """One for each key, for as long as a pilot uses it."""
        planner = self._planners.get(key)
        if planner is None:
            planner = self._planners[key] = build()
            self.fixed.listeners.add(planner)
        return planner

    def update_fixed(self, looks: int) -> None:
        """Once for each reading of the space."""
        if self._updated_in != self.cache.round:
            self._updated_in = self.cache.round
            self.fixed.update(looks)


_spaces: weakref.WeakValueDictionary[int, SharedSpace] = weakref.WeakValueDictionary()
_spaces_lock = threading.Lock()


def shared_by(space: pymunk.Space) -> SharedSpace:
    with _spaces_lock:
        return _spaces.get(id(space)) or _spaces.setdefault(id(space), SharedSpace(space))
