"""Controllers, and the pilots that run them in your own game or on your own robot."""

from navgym_agents import steering  # noqa: F401 (it registers its controller)
from navgym_agents.baselines import dwa, tuned  # noqa: F401 (so do these)
from navgym_agents.loading import load_controller
from navgym_agents.pilot import Pilot, ScanPilot, TracePilot, Twist, add_walls, level_from_space
from navgym_agents.pilot.ros.pilot import RosPilot
from navgym_agents.warming import warm_up

__all__ = [
    "Pilot",
    "RosPilot",
    "ScanPilot",
    "TracePilot",
    "Twist",
    "add_walls",
    "level_from_space",
    "load_controller",
    "warm_up",
]
