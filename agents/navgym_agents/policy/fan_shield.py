"""The shield for a bare observation. It reads the fan alone, so it fits in ONNX. `arrays` is numpy or torch."""

from typing import Any, NamedTuple

import numpy as np

from navgym.robot import arc_fan
from navgym.world.fan import Fan
from navgym.world.observation import AGILITY, MOTION, STRIDE

SHARE = 0.49  # of the free distance, so that two bots who both keep to it cannot meet
SKIN = 1e-3  # of the fan's range, which is never used
SLIDES = 2
ON_THE_WAY = (1 / 3, 2 / 3)  # of a wheeled robot's change of motion
LEEWAY, SLOW = 0.02, 0.01  # of that motion, for its lying between two arcs; and of top speed
UNTOUCHED = 0.01  # of top speed: the change from which the action is only the next step's velocity
OVERSHOOT = 1.01  # so that a step which slides along a closed heading never enters it by rounding
TINY = 1e-12  # a floor, never a summand: ONNX's optimiser drops those


class FanShield(NamedTuple):
    fan: Fan
    drive: str
    radius: float  # a thin ray starts this far inside the body

    def __call__(self, action: Any, observation: Any, directions: Any, arrays: Any = np) -> Any:
        """`directions` are the fan's, as one of the `arrays`."""
        if self.fan.kind.follows_arcs:
            return _along_arcs(action, observation, self.fan.rays, arrays)
        limits = self._speed_limits(observation)
        if self.drive == "holonomic":
            action = _at_most(action, 1.0)
            velocity, reach = observation[..., MOTION], 2 * observation[..., AGILITY, None]
            reached = velocity + _at_most(action - velocity, reach)
            safe = _slid(reached, limits, directions, arrays)
            is_untouched = (1 - _length(safe - reached) / UNTOUCHED).clip(min=0)
            return _at_most(safe + (action - reached) * is_untouched, 1.0)
        ahead = (action[..., :1] + 1) / 2
        ahead = ahead * _allowed_share(ahead * directions[0], limits, arrays)
        return arrays.concatenate([2 * ahead - 1, action[..., 1:]], -1)

    def _speed_limits(self, observation: Any) -> Any:
        """For each heading, the share of top speed at which one step and the braking after it fit."""
        inside = 0.0 if self.fan.kind.sweeps_body else self.radius / self.fan.range
        free = (observation[..., : self.fan.rays] ** 2 - inside - SKIN).clip(min=0)
        steps = SHARE * free / (observation[..., STRIDE, None] ** 2).clip(min=TINY)
        braking = (1 / observation[..., AGILITY, None].clip(min=TINY) - 1).clip(min=0) / 4  # steps, from top speed
        return 2 * steps / (1 + (1 + 4 * braking * steps) ** 0.5)


def _slid(action: Any, limits: Any, directions: Any, arrays: Any) -> Any:
    """Lose the part of the step that leads into the worst heading, and then shorten what is left."""
    for _ in range(SLIDES):
        excess = (action @ directions - limits).clip(min=0)
        action = action - (OVERSHOOT * _picking_most(excess, arrays) * excess) @ directions.T
    return action * _allowed_share(action @ directions, limits, arrays)


def _length(vectors: Any) -> Any:
    return (vectors**2).sum(-1)[..., None].clip(min=TINY**2) ** 0.5


def _at_most(vectors: Any, length: Any) -> Any:
    return vectors * (length / _length(vectors)).clip(max=1)


def _allowed_share(speeds: Any, limits: Any, arrays: Any) -> Any:
    return 1 - arrays.amax((speeds - limits).clip(min=0) / speeds.clip(min=TINY), -1)[..., None]


def _along_arcs(action: Any, observation: Any, rays: int, arrays: Any) -> Any:
    """A safe action, and slower still if an arc is short that the robot passes through as it changes to that one."""
    action, motion = _on_nearest_arc(action, observation, rays, arrays), observation[..., MOTION]
    shares = []
    for part in ON_THE_WAY:
        passing = motion + part * (action - motion)
        safe = _on_nearest_arc(passing, observation, rays, arrays)
        shares.append(1 - ((passing - safe) * passing).sum(-1)[..., None] / _length(passing).clip(min=SLOW) ** 2)
    return action * (arrays.minimum(*shares) + LEEWAY).clip(0, 1) ** 2


def _on_nearest_arc(action: Any, observation: Any, rays: int, arrays: Any) -> Any:
    """The nearest action that follows one of the arcs, at a speed from which the robot can stop on it."""
    speed, turn = (observation[..., each * rays : (each + 1) * rays] for each in (arc_fan.SPEED, arc_fan.TURN))
    share = ((action[..., :1] * speed + action[..., 1:] * turn) / (speed**2 + turn**2).clip(min=TINY)).clip(0, 1)
    off = (share * speed - action[..., :1]) ** 2 + (share * turn - action[..., 1:]) ** 2
    share = share * _picking_most(-off, arrays)
    return arrays.stack([(share * speed).sum(-1), (share * turn).sum(-1)], -1)


def _picking_most(values: Any, arrays: Any) -> Any:
    """Weights that add up to 1, and are 0 but for the greatest values."""
    is_most = arrays.sign(values - arrays.amax(values, -1)[..., None]) + 1
    return is_most / is_most.sum(-1)[..., None]
