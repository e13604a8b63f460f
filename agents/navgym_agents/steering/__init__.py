"""Reynolds' vehicle and steering behaviours, on plain arrays and as the controller `steering`."""

from navgym_agents.steering.behaviours import (
    arrive,
    avoid_nearest,
    avoid_obstacles,
    avoid_rvo,
    follow_path,
    seek,
    separate,
)
from navgym_agents.steering.combine import by_priority, by_weights
from navgym_agents.steering.controller import Steering
from navgym_agents.steering.vehicle import Vehicles

__all__ = [
    "Steering",
    "Vehicles",
    "arrive",
    "avoid_nearest",
    "avoid_obstacles",
    "avoid_rvo",
    "by_priority",
    "by_weights",
    "follow_path",
    "seek",
    "separate",
]
