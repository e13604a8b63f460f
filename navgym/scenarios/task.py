"""Hooks for scenarios whose rules go beyond reaching a goal untouched."""

from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from navgym.behaviour import Behaviour
from navgym.behaviour.overlays import draw_fields

if TYPE_CHECKING:
    from PIL.ImageDraw import ImageDraw

    from navgym.envs.simulation import Simulation
    from navgym.render.level import View


class Outcome(IntEnum):
    RUNNING = 0
    SUCCESS = 1
    COLLISION = 2
    TIMEOUT = 3
    HAZARD = 4
    FALL = 5
    ABSENT = 6  # an empty seat, in a batch whose worlds differ in their number of robots


class Task:
    """A scenario's state and rules for a whole batch. The hooks of a step run in the order they are written.

    For `navgym play`, a task may also have `draw(draw, view, world, overlays)`, which paints under the bodies, and
    `states()`, a (W, B) array of text. Where walkers run `behaviour`, both show theirs by default.
    """

    def __init__(self, simulation: "Simulation") -> None:
        self.simulation = simulation
        walkers = simulation.walker_controller
        self._crowd = walkers if isinstance(walkers, Behaviour) else None
        for hook, default in (("states", self.walker_states), ("draw", self._draw_crowd)):
            if self._crowd is not None and not hasattr(self, hook):
                setattr(self, hook, default)

    def reset(self, worlds: np.ndarray) -> None:
        """These worlds have just been set to new cases."""

    def drive_walkers(self) -> None:
        """Set the walkers' velocities for this step."""
        self.simulation.drive_walkers()

    def aim(self) -> None:
        """The bodies have moved, or been reset, and have their waypoints; change any."""

    def judge(self) -> None:
        """The standard rules have updated `simulation.score`; change any outcome."""

    def figures(self) -> dict[str, np.ndarray]:
        """The scenario's own (W, R) results. Evaluation reports their means, leaving out NaN."""
        return {}

    def walker_states(self) -> np.ndarray:
        """(W, B) text: the state of each walker that runs `behaviour`, and nothing for the other bodies."""
        states, walkers = np.full(self.simulation.bodies.present.shape, "", "U16"), self.simulation.walkers
        if self._crowd is not None:
            states[:, walkers.members] = self._crowd.states.reshape(walkers.shape)
        return states

    def _draw_crowd(self, draw: "ImageDraw", view: "View", world: int, overlays: set[str]) -> None:
        if self._crowd is not None:
            draw_fields(draw, view, self.simulation.walkers, self._crowd.planner.model, world, overlays)
