"""What a scorer reads of each arc of a wheeled robot, what it chooses between, and how its scores become one action.

The observation gives each arc's fastest safe action, so these hold for every robot. `arrays` is numpy or torch.
"""

from typing import Any

import numpy as np

from navgym.robot import arc_fan
from navgym.world.fan import Fan

SHARES = (1.0, 0.55, 0.22)  # of an arc's fastest safe action
SLOWER = (0.0, -1.0, -2.0)  # the prior: for each share, for standing, and times two of an arc's readings
STANDING, PROGRESS, BEARING = -4.5, 3.0, -3.0
DANGER, SAFE_GAP = 10.0, 0.85  # and times the metres by which a mover's passing gap falls short
CLOSED = -40.0  # the score of an arc that has no way free
# The channels that an arc reads, each also for this many arcs on either side.
SPREADS = {
    arc_fan.FREE_WAY: 2,
    arc_fan.ROOMY_WAY: 2,
    arc_fan.PASSING: 1,
    arc_fan.PASSING_SLOWLY: 0,
    arc_fan.AT_REST: 0,
    arc_fan.PROGRESS: 1,
    arc_fan.BEARING: 0,
    arc_fan.SPEED: 0,
    arc_fan.MATCH: 0,
    arc_fan.FORWARD: 0,
}


class ArcChoices:
    """Every arc at each share of its speed, then standing still."""

    action_size, drive = 2, "wheeled"

    def __init__(self, fan: Fan) -> None:
        self.fan, arcs = fan, np.arange(fan.rays)
        self.count = len(SHARES) * fan.rays + 1
        self.sides = np.sign(np.sin(fan.angles).round(6)).astype(np.float32)  # 1 for the arcs that turn left
        outwards = np.where(self.sides < 0, -1, 1)  # so that an arc and its mirror image read alike
        self.features = np.array(
            [
                channel * fan.rays + (arcs + offset * outwards) % fan.rays
                for channel, spread in SPREADS.items()
                for offset in range(-spread, spread + 1)
            ]
        )
        self.feature_count = len(self.features)
        arc, share = np.tile(arcs, len(SHARES)), np.repeat(np.arange(len(SHARES)), fan.rays)
        apart = np.abs((arc - arc[:, None] + fan.rays // 2) % fan.rays - fan.rays // 2)
        self.blends = np.eye(self.count, dtype=np.float32)  # row i: the choices that are averaged when i is the best
        # The gentlest arcs to either side are blended too, or a robot on a straight way would take them in turns.
        from_straight = apart[0]
        is_beside = (apart <= 1) | ((from_straight <= 2) & (from_straight[:, None] == 1))
        self.blends[:-1, :-1] = is_beside & (np.abs(share - share[:, None]) <= 1)

    def chosen(self, choices: np.ndarray, observation: np.ndarray) -> np.ndarray:
        """The action of one choice for each row."""
        rows, (share, arc) = np.arange(len(choices)), np.divmod(choices, self.fan.rays)
        fastest = [_channel(observation, name, self.fan.rays)[rows, arc] for name in (arc_fan.SPEED, arc_fan.TURN)]
        return np.stack(fastest, axis=1) * np.array([*SHARES, 0.0])[share, None]


def arc_prior(observation: Any, rays: int, arrays: Any = np) -> Any:
    """(n, choices) scores that the network's are added to."""
    speed, turn, progress, bearing = (
        _channel(observation, name, rays) for name in (arc_fan.SPEED, arc_fan.TURN, arc_fan.PROGRESS, arc_fan.BEARING)
    )
    each = PROGRESS * progress + BEARING * bearing + CLOSED * (abs(speed) + abs(turn) < 1e-3)
    fast, slow, at_rest = (
        DANGER * (_channel(observation, name, rays) - SAFE_GAP).clip(max=0)
        for name in (arc_fan.PASSING, arc_fan.PASSING_SLOWLY, arc_fan.AT_REST)
    )
    moving = (each + slower + danger for slower, danger in zip(SLOWER, (fast, (fast + slow) / 2, slow), strict=True))
    return arrays.concatenate([*moving, at_rest[:, :1] + STANDING], 1)


def blended_arcs(logits: Any, observation: Any, blends: Any, arrays: Any = np) -> Any:
    """The mean of the actions beside the best one, by probability, which is smoother than the best alone."""
    rays = (logits.shape[1] - 1) // len(SHARES)
    weights = arrays.exp((logits - arrays.amax(logits, -1)[:, None]).clip(min=-30)) * blends[logits.argmax(-1)]
    weights = weights / weights.sum(-1)[:, None]
    each = sum(weights[:, index * rays : (index + 1) * rays] * share for index, share in enumerate(SHARES))
    parts = [(each * _channel(observation, name, rays)).sum(-1) for name in (arc_fan.SPEED, arc_fan.TURN)]
    return arrays.stack(parts, 1).clip(-1, 1)


def _channel(observation: Any, channel: int, rays: int) -> Any:
    return observation[:, channel * rays : (channel + 1) * rays]
