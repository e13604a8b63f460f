"""Following navmesh paths to goals that may change at any call. Points are complex numbers."""

from collections.abc import Sequence

import numpy as np

from navgym.geometry import as_complex, as_pairs
from navgym.navmesh.guide import Guide
from navgym.navmesh.navmesh import NavMesh


class Navigator:
    def __init__(self, meshes: Sequence[NavMesh], count: int) -> None:
        """`meshes` are those of one level, from the widest margin to none."""
        self.guide = Guide([meshes], count)
        self._goals = np.full(count, complex(np.nan, np.nan))

    def reset(self) -> None:
        self._goals[:] = np.nan

    def aim(
        self, positions: np.ndarray, goals: np.ndarray, active: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each bot's waypoint and the length left. A bot whose goal is NaN is led to where it is."""
        goals = np.where(np.isnan(goals), positions, goals)
        changed = np.flatnonzero(goals != self._goals)
        self.guide.assign(changed, np.zeros(len(changed), int), as_pairs(positions[changed]), as_pairs(goals[changed]))
        self._goals[:] = goals
        waypoints, remaining = self.guide.update(as_pairs(positions), active)
        return as_complex(waypoints), remaining
