"""Running a controller outside navgym's own worlds: in a user's pymunk space, or on a robot with a laser."""

from navgym_agents.pilot.arguments import Twist
from navgym_agents.pilot.laser.pilot import ScanPilot
from navgym_agents.pilot.space.levels import add_walls, level_from_space
from navgym_agents.pilot.space.pilot import Pilot

__all__ = ["Pilot", "ScanPilot", "Twist", "add_walls", "level_from_space"]
