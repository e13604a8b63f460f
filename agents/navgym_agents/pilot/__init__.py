"""Running a controller outside navgym's own worlds: in a pymunk space, in a 3D game, or on a robot with a laser."""

from navgym_agents.pilot.arguments import Twist
from navgym_agents.pilot.laser.pilot import ScanPilot
from navgym_agents.pilot.space.levels import add_walls, level_from_space
from navgym_agents.pilot.space.pilot import Pilot
from navgym_agents.pilot.trace.pilot import TracePilot

__all__ = ["Pilot", "ScanPilot", "TracePilot", "Twist", "add_walls", "level_from_space"]
