"""The meshes that a Guide falls back through, each built once for a level."""

from collections.abc import Iterable

from navgym.body import Body
from navgym.level.level import Level
from navgym.navmesh.navmesh import NavMesh

PATH_MARGIN = 0.1  # metres that paths keep from walls, where there is room


def cached_mesh(level: Level, body: Body, margin: float = 0.0) -> NavMesh:
    clearance = body.radius + margin
    return level.derived(("mesh", clearance, body), lambda: NavMesh(level, clearance, body=body))


def fallback_meshes(level: Level, body: Body, margins: Iterable[float] = (PATH_MARGIN,)) -> list[NavMesh]:
    """A mesh for each margin, widest first, and last the one with no margin."""
    return [cached_mesh(level, body, margin) for margin in (*margins, 0.0)]


def guiding_meshes(level: Level, body: Body, margin: float = PATH_MARGIN) -> list[NavMesh]:
    """With a narrower margin between, so that one tight place does not send a path through every gap that just fits."""
    return fallback_meshes(level, body, (margin, 0.45 * margin))
