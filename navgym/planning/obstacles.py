"""All that the search and the follower ask of obstacles, which are segments or points."""

from navgym.compiled import by_first_argument, lean_kernel
from navgym.planning.grid import Grid
from navgym.planning.points import (
    Costmap,
    Points,
    is_clear_in_costmap,
    is_clear_of_points,
    room_among_points,
    room_in_costmap,
)
from navgym.planning.points import link_node as link_in_costmap
from navgym.planning.segments import Walls
from navgym.planning.segments import is_clear as is_clear_of_walls
from navgym.planning.segments import link_node as link_among_walls
from navgym.planning.segments import room_at as room_among_walls

Obstacles = Walls | Costmap | Points

_room_at = by_first_argument({Walls: room_among_walls, Costmap: room_in_costmap, Points: room_among_points})
_is_clear = by_first_argument({Walls: is_clear_of_walls, Costmap: is_clear_in_costmap, Points: is_clear_of_points})
_link_node = by_first_argument({Walls: link_among_walls, Costmap: link_in_costmap})


@lean_kernel
def room_at(obstacles: Obstacles, point: complex) -> float:
    """The distance to the nearest obstacle, as far as it can matter."""
    return _room_at(obstacles, point)


@lean_kernel
def is_clear(obstacles: Obstacles, start: complex, end: complex, clearance: float) -> bool:
    """Whether a disc of this radius can move straight from start to end."""
    return _is_clear(obstacles, start, end, clearance)


@lean_kernel
def link_node(obstacles: Obstacles, grid: Grid, index: int) -> int:
    """Work out a node's neighbours and its links to them. Returns the work done."""
    return _link_node(obstacles, grid, index)
