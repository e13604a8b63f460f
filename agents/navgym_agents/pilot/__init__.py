"""Running a controller on bodies in a pymunk space that navgym did not build."""

from navgym_agents.pilot.helm import Twist
from navgym_agents.pilot.pilot import Pilot

__all__ = ["Pilot", "Twist"]
