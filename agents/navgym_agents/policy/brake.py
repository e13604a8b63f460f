"""Shortening a holonomic step that the bot's own fan shows to be blocked."""

import math
from typing import Any

import numpy as np

from navgym.body.drives import DRIVES
from navgym.world.fan import Fan
from navgym.world.observation import OWN_FEATURES, STRIDE

SHARE = 0.8  # of the free distance that one step may use
SKIN = 1e-3  # of the fan's range, which is never used
LEEWAY = 10.0  # how quickly a heading ceases to count as it turns away from the step
TINY = 1e-12


def brake_suits(fan: Fan, drive: str) -> bool:
    is_all_round = fan.fov == 360 and fan.rays >= 8
    return not DRIVES[drive].turns and fan.kind.sweeps_body and is_all_round and fan.history == 1


def braked(action: Any, observation: Any, directions: Any, arrays: Any = np) -> Any:
    """The action, cut to the free distance along the headings on either side of it. `arrays` is numpy or torch.

    A heading is free as far as its longer channel reads, so the bot never brakes for a body that is leaving.
    """
    rays, readings = directions.shape[1], observation[..., : -len(OWN_FEATURES)]
    longest = arrays.maximum(readings[..., :rays], readings[..., -rays:])
    free_steps = SHARE * (longest**2 - SKIN).clip(min=0) / (observation[..., STRIDE, None] ** 2 + TINY)
    length = ((action**2).sum(-1)[..., None] + TINY) ** 0.5
    aside = (length * math.cos(math.tau / rays) - action @ directions).clip(min=0)
    allowed = arrays.amin(free_steps + LEEWAY * aside, -1)[..., None]
    return action * (allowed / length).clip(max=1)
