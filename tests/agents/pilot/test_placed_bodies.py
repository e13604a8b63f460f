"""Games that move bodies by setting their positions."""

import numpy as np
import pymunk
import pytest

import navgym
from navgym_agents import Pilot


class Watcher(navgym.Controller):
    def act(self, team):
        self.own, self.other = team.bodies.velocity[0, :2].copy()
        return team.actions_for(team.preferred_velocity())


def disc(space, position):
    body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
    body.position = position
    space.add(body, pymunk.Circle(body, 0.3))
    return body


@pytest.mark.parametrize("rate", [10, 60])
@pytest.mark.parametrize("is_bot_placed", [False, True])
@pytest.mark.parametrize("has_arrival", [True, False])
def test_a_placed_body_is_seen_to_move_and_to_stop_but_a_teleport_is_no_motion(rate, is_bot_placed, has_arrival):
    space, watcher = pymunk.Space(), Watcher()
    bot, walker = disc(space, (0, 0)), disc(space, (2, 3))
    pilot = Pilot(space, bot, navgym.pipeline.Filtered(watcher, {"arrival": has_arrival}))

    def play(seconds, velocity):
        for _ in range(round(seconds * rate)):
            command = pilot.steer((50, 0))
            if is_bot_placed:
                bot.position += command / rate
            else:
                bot.velocity = command
            walker.position += pymunk.Vec2d(*velocity) / rate
            space.step(1 / rate)
        return watcher.other

    assert play(1, (0.7, 0.2)) == pytest.approx([0.7, 0.2], abs=0.02)
    assert watcher.own == pytest.approx([1, 0])
    assert not play(1, (0, 0)).any()
    walker.position += (1, 0)
    assert not np.any([play(1 / rate, (0, 0)) for _ in range(3)])


@pytest.mark.parametrize("every", [1, 3])
def test_a_walker_who_is_placed_now_and_then_is_avoided(every):
    for offset in (-0.2, 0.0, 0.3):
        space, gap = pymunk.Space(), np.inf
        bot, walker = disc(space, (0, 0)), disc(space, (3 + offset, -4.5))
        pilot = Pilot(space, bot, "general")
        for frame in range(240):
            bot.velocity = pilot.steer((7, 0))
            if frame % every == 0:
                walker.position += (0, 1.5 * every / 30)
            space.step(1 / 30)
            gap = min(gap, (bot.position - walker.position).length - 0.6)
        assert gap > 0
