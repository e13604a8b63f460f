"""A policy as a controller."""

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

    def __getattr__(self, name: str) -> Any:
        if name == "policy" or name.startswith("_"):  # while it is being copied or unpickled
            raise AttributeError(name)
        return getattr(self.policy, name)

    def __repr__(self) -> str:
        return repr(self.policy)

    def __call__(self, observation: Any) -> np.ndarray:
        """The action for one observation, or the actions for a batch."""
        return self.policy(observation)

    def act(self, team: Team) -> np.ndarray:
        if self._fits != (traits := (team.fan, team.drive, team.action_size)):
            self.policy.check_fits(*traits)
            self._fits = traits
        if (active := team.active).all():
            return self.policy.unshielded(team.observation)
        actions = np.zeros((len(team), team.action_size), np.float32)
        actions[active] = self.policy.unshielded(team.observation[active])
        return actions

    def filters_for(self, drive: str) -> tuple[str, ...]:
        return ("shield",) if self.policy.shield else ()

    def save(self, path: str | os.PathLike[str]) -> None:
        write_policy(self.policy, path)
