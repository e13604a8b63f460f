"""Hooks for scenarios whose rules go beyond reaching a goal untouched."""

import numpy as np

from navgym.sim.state import SimulationState


class Task:
    """A scenario's state and rules for a whole batch. The hooks of a step run in the order they are written.

    For `navgym play`, a task may also have `draw(draw, view, world, overlays)`, which paints under the bodies, and
    `states()`, a (W, B) array of text.
    """

    def __init__(self, simulation: SimulationState) -> None:
        self.simulation = simulation

    def reset(self, worlds: np.ndarray) -> None:
        """These worlds have just been set to new cases."""

    def adjust(self, actions: np.ndarray) -> np.ndarray:
        """The (W, R, 2) actions that the robots carry out, given those that were asked for."""
        return actions

    def drive_walkers(self) -> None:
        """Set the walkers' velocities for this step."""
        if self.simulation.walker_driver is not None:
            self.simulation.walker_driver.drive()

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
        if (own := getattr(self.simulation.walker_controller, "states", None)) is not None:
            states[:, walkers.members] = np.reshape(own, walkers.shape)
        return states
