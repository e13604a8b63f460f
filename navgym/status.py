"""What a bot's last command was for. Kernels take the codes, and users get the words."""

import numpy as np

MOVING, ARRIVED, WAITING, BLOCKED, EVADING, ALIGNING, LOOKING, CREEPING, UNKNOWN_AHEAD, GOAL_OUT_OF_VIEW = range(10)
STATUSES = np.array(
    [
        "moving",
        "arrived",
        "waiting",
        "blocked",
        "evading",
        "aligning",
        "looking",
        "creeping",
        "unknown ahead",
        "goal out of view",
    ]
)
