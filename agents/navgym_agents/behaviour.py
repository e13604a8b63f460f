"""Roadmaps, retrieval and the crowd model, with policy files allowed as the local avoidance.

They live in navgym.behaviour, since scenarios and walkers use them too.
"""

from navgym.behaviour import Behaviour, Bots, CrowdModel, Retrievers, Roadmap, State, cover_time
from navgym_agents.loading import load_controller

__all__ = ["Behaviour", "Bots", "CrowdModel", "Retrievers", "Roadmap", "State", "cover_time"]

Behaviour.load = load_controller
