"""Many agents that avoid each other and the walls: a neighbour grid and the velocity-obstacle solvers."""

from navgym.crowd.avoid import Avoidance
from navgym.crowd.crowd import Crowd
from navgym.crowd.placing import places

__all__ = ["Avoidance", "Crowd", "places"]
