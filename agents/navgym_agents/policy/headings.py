"""What a scorer reads of each heading, what it chooses between, and how its scores become one action."""

import math
from typing import Any

import numpy as np

from navgym.body.drives import DRIVES
from navgym.world.fan import Fan
from navgym.world.observation import OWN_FEATURES, observation_size

SPREAD = 2  # a heading's features hold the readings of this many more on either side
GAIN = 4.0  # on the scores, so that small steps of the weights make sharp choices
FORWARDS, HALF_SPEED, STANDING = 2.0, -1.0, -2.0  # the prior: times the heading's cosine, and added
BLEND_REACH = 0.65  # actions this near to the best one are averaged
FULL_TURN = math.pi / 4  # a wheeled body turns its fastest for a heading this far off
_COMMAND_A = list(OWN_FEATURES).index("command_a") - len(OWN_FEATURES)
# Not the velocity: with a step of latency that is the command before last, and a bot would dither for ever.
COMMAND = slice(_COMMAND_A, _COMMAND_A + 2)  # of an observation


class Headings:
    """`features` indexes a row of: the normalised observation, `constants`, and `along` times the raw command."""

    def __init__(self, fan: Fan, drive: str, action_size: int) -> None:
        self.fan, self.drive, self.action_size = fan, drive, action_size
        rays, (cos, sin), turns = np.arange(fan.rays), fan.directions, DRIVES[drive].turns
        beside = rays + np.arange(-SPREAD, SPREAD + 1)[:, None]
        beside = beside % fan.rays if fan.fov == 360 else beside.clip(0, fan.rays - 1)
        readings = [beside + channel * fan.rays for channel in range(fan.readings)]
        self.features = np.concatenate([*readings, observation_size(fan) + rays + fan.rays * np.arange(3)[:, None]])
        self.feature_count = len(self.features)
        self.constants = np.concatenate([2 * cos, np.abs(sin)])[:, None]
        self.along = np.ascontiguousarray(fan.directions.T)

        # Every heading at full speed, every heading at half speed, and standing still.
        self.prior = np.concatenate([FORWARDS * cos, FORWARDS * cos + HALF_SPEED, [STANDING]], dtype=np.float32)
        self.speeds = np.repeat(np.array([1, 0.5, 0], np.float32), [fan.rays, fan.rays, 1])
        cos, sin = (np.concatenate([part, part, [0]]) for part in (cos, sin))
        if turns:
            actions = [2 * self.speeds * np.clip(1.2 * cos, 0, 1) - 1, np.clip(np.arctan2(sin, cos) / FULL_TURN, -1, 1)]
        else:
            actions = [self.speeds * cos, self.speeds * sin]
        self.actions = np.stack(actions[-action_size:], axis=1).astype(np.float32)
        self.keeps_speed, self.count = not turns, len(self.actions)

    def chosen(self, choices: np.ndarray, observation: np.ndarray) -> np.ndarray:
        """The action of one choice for each row."""
        return self.actions[choices]


def blended(logits: Any, actions: Any, speeds: Any, keeps_speed: bool, arrays: Any = np) -> Any:
    """The mean of the actions near the best one, by probability, which is smoother than the best alone.

    `keeps_speed` gives a mean of velocities their mean speed. `arrays` is numpy or torch.
    """
    best = actions[logits.argmax(-1)]
    apart = (actions**2).sum(-1) - 2 * best @ actions.T + (best**2).sum(-1)[:, None]
    weights = arrays.exp((logits - arrays.amax(logits, -1)[:, None]).clip(min=-30)) * (apart <= BLEND_REACH**2)
    weights = weights / weights.sum(-1)[:, None]
    action = weights @ actions
    if keeps_speed:
        action = action * ((weights * speeds).sum(-1) / ((action**2).sum(-1) + 1e-12) ** 0.5)[:, None]
    return action.clip(-1, 1)
