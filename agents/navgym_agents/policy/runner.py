"""A policy as a controller."""

import math
import os
from typing import Any

import numpy as np

from navgym.controllers import Controller, Team
from navgym_agents.policy.file import write_policy
from navgym_agents.policy.policy import Policy


class PolicyRunner(Controller):
    """One user's controller over a shared policy. It also has the policy's members, such as `fan` and `about`."""

    reads_surroundings = True  # on a wheeled robot, and not the bodies and barriers

    def __init__(self, policy: Policy) -> None:
        self.policy, self.reads = policy, policy.fan.kind.reads
        self._fits: tuple[object, ...] = ()
        self._memory = np.zeros((0, policy.memory_size), np.float32)

    def __getattr__(self, name: str) -> Any:
        if name == "policy" or name.startswith("_"):  # while it is being copied or unpickled
            raise AttributeError(name)
        return getattr(self.policy, name)

    def __repr__(self) -> str:
        return repr(self.policy)

    def __call__(self, observation: Any) -> np.ndarray:
        """The action for one observation, or the actions for a batch."""
        return self.policy(observation, self.memory_for(observation))

    def memory_for(self, observation: Any) -> np.ndarray:
        """A row for each of a batch. With another number of bots than before, all begin anew."""
        if len(self._memory) != (count := math.prod(np.shape(observation)[:-1])):
            self._memory = np.zeros((count, self.policy.memory_size), np.float32)
        return self._memory

    def reset(self, mask: np.ndarray | None = None) -> None:
        self._memory[mask if mask is not None and len(mask) == len(self._memory) else ...] = 0.0

    def act(self, team: Team) -> np.ndarray:
        if self._fits != (traits := (team.fan, team.drive, team.action_size)):
            self.policy.check_fits(*traits)
            self._fits = traits
        observation = team.observation
        memory = self.memory_for(observation)
        if (active := team.active).all():
            return self.policy.unshielded(observation, memory)
        actions, own = np.zeros((len(team), team.action_size), np.float32), memory[active]
        actions[active] = self.policy.unshielded(observation[active], own)
        memory[active] = own
        return actions

    def filters_for(self, drive: str) -> tuple[str, ...]:
        return ("shield",) if self.policy.shield else ()

    def save(self, path: str | os.PathLike[str]) -> None:
        write_policy(self.policy, path)
