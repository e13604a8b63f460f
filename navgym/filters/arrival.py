"""Bringing discs to rest at their goals, as a filter."""

import numpy as np

from navgym.body.drives import action_for
from navgym.compiled import lean_kernel
from navgym.crowd.teams.arrival import arrive_all
from navgym.crowd.teams.shield import TURN_FIRST, Orders
from navgym.crowd.teams.state import Scene
from navgym.filters.protocol import Filter, Situation


class DiscArrival(Filter):
    """Steers in place of the controller over the last stretch, at rest, and out of a stall."""

    name = "arrival"

    def __call__(self, actions: np.ndarray, situation: Situation) -> np.ndarray:
        team = situation.team
        orders = Orders(team.first, np.array(actions, float).reshape(*team.shape, 2), 0.0)
        _steer(situation.scene, orders)
        situation.wanted = orders.actions.reshape(len(team), 2)
        situation.read_statuses()
        return situation.wanted


@lean_kernel
def _steer(scene: Scene, orders: Orders) -> None:
    arrive_all(scene)
    for bots in scene.parties:
        for bot in bots:
            if bot.decides and bot.steers:
                action = action_for(scene.bodies, bot.world, bot.body, bot.steering, scene.drive, TURN_FIRST)
                orders.actions[bot.world, bot.body - orders.first, 0] = action.real
                orders.actions[bot.world, bot.body - orders.first, 1] = action.imag
