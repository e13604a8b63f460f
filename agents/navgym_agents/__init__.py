"""Controllers, and the pilot that runs them in your own game."""

from navgym_agents.loading import load_controller

__all__ = ["load_controller"]
