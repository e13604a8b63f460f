"""What is taken from an observation, and what it is divided by, before a network reads it."""

import numpy as np

from navgym.world.fan import Fan
from navgym.world.observation import STRIDE

# Fixed, not running, statistics: observations are ratios with known ranges, and a policy stays a pure function.
FAN_MEAN, FAN_SCALE, CHANGE_SCALE, OWN_SCALE = 0.7, 0.3, 0.15, 0.4
OWN_MEAN = (0.7, 0.0, 0.7, 0.7, 0.5, 0.0, 0.5, 0.0, 0.17, 1.0, 0.7)
ARC_MEAN = (0.6, 0.5, 0.9, 0.9, 0.9, 0.1, 0.3, 0.3, 0.0, 0.2, 0.3)  # for each channel of the arc fan
ARC_SCALE = (0.3, 0.3, 0.3, 0.3, 0.3, 0.25, 0.25, 0.5, 0.6, 0.5, 0.6)
STRIDE_SCALE = 0.08  # it spans far less than the other features


def normalisation(fan: Fan) -> tuple[np.ndarray, np.ndarray]:
    readings = fan.channels * fan.rays
    changes = (fan.history - 1) * fan.rays
    mean = np.array([FAN_MEAN] * readings + [0.0] * changes + list(OWN_MEAN), np.float32)
    scale = np.array([FAN_SCALE] * readings + [CHANGE_SCALE] * changes + [OWN_SCALE] * len(OWN_MEAN), np.float32)
    if fan.kind.follows_arcs:
        mean[:readings], scale[:readings] = np.repeat(ARC_MEAN, fan.rays), np.repeat(ARC_SCALE, fan.rays)
    scale[STRIDE] = STRIDE_SCALE
    return mean, scale
