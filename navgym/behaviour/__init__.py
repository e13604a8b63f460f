"""Roadmaps, retrieval agents and life-like crowd behaviour."""

from navgym.behaviour.bots import Bots
from navgym.behaviour.controller import Behaviour
from navgym.behaviour.exploring import cover_time
from navgym.behaviour.model import CrowdModel, State
from navgym.behaviour.retrievers import Retrievers
from navgym.behaviour.roadmap import Roadmap

__all__ = ["Behaviour", "Bots", "CrowdModel", "Retrievers", "Roadmap", "State", "cover_time"]
