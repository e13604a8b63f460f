"""The Controller protocol, its registry, and the controllers that also move walkers."""

from navgym.controllers.baselines import Hrvo, Orca, Rvo, Straight, Vo
from navgym.controllers.protocol import CONTROLLERS, Controller, register_controller
from navgym.controllers.team import Team

__all__ = ["CONTROLLERS", "Controller", "Team", "register_controller"]

register_controller("straight", Straight)
register_controller("vo", Vo)
register_controller("rvo", Rvo)
register_controller("hrvo", Hrvo)
register_controller("orca", Orca)
