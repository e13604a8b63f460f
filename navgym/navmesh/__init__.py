"""Navigation meshes: build one for a body, find paths on it, and follow them."""

from navgym.navmesh.guide import Guide, Routes
from navgym.navmesh.navmesh import NavMesh, Path

__all__ = ["Guide", "NavMesh", "Path", "Routes"]
