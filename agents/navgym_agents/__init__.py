"""Controllers, and the pilots that run them in your own game or on your own robot."""

from navgym_agents import dwa, steering, tuned  # noqa: F401 (each registers its controllers)
from navgym_agents.loading import load_controller
from navgym_agents.pilot import Pilot, Twist
from navgym_agents.scan import ScanPilot

__all__ = ["Pilot", "ScanPilot", "Twist", "load_controller"]
