"""The world that bots learn to move in. Importing it registers the Gymnasium ids, navgym/Obstacles-v0 and so on."""

from navgym.body import Body
from navgym.controllers import Controller, Team, register_controller
from navgym.crowd import Crowd
from navgym.envs.parallel import parallel_env
from navgym.envs.registration import register_scenario
from navgym.errors import LevelError, NavgymError, NoPath
from navgym.level.formats import load_level, save_level
from navgym.level.level import Level, Region
from navgym.navmesh import NavMesh
from navgym.robot import Robot, load_robot
from navgym.sim.case import Case, Walkers
from navgym.sim.observations import register_observation
from navgym.sim.rewards import register_reward
from navgym.sim.scenario import Scenario
from navgym.sim.task import Task
from navgym.world.fan import Fan
from navgym.world.walk import World

__version__ = "0.1.0"

__all__ = [
    "Body",
    "Case",
    "Controller",
    "Crowd",
    "Fan",
    "Level",
    "LevelError",
    "NavMesh",
    "NavgymError",
    "NoPath",
    "Region",
    "Robot",
    "Scenario",
    "Task",
    "Team",
    "Walkers",
    "World",
    "load_level",
    "load_robot",
    "parallel_env",
    "register_controller",
    "register_observation",
    "register_reward",
    "register_scenario",
    "save_level",
]
