"""Small games for pilots to play, in metres."""

import math

import numpy as np
import pymunk
import shapely
from scipy.spatial.distance import pdist

from navgym import Level
from navgym_agents.pilot import Pilot, add_walls

HALL = shapely.box(-8, -4, 8, 4)
DRIVERS = ["general", "orca", "general-diffdrive"]


def divided(length=0.1, width=1.0):
    """The hall, with a wall across it that has a passage in the middle."""
    return HALL - (shapely.box(-length / 2, -4, length / 2, 4) - shapely.box(-8, -width / 2, 8, width / 2))


def block(body, *corners):
    return pymunk.Poly.create_box_bb(body, pymunk.BB(*corners))


class Play:
    def __init__(self, area, starts, controller="orca", *, each=False, **options):
        self.space = pymunk.Space()
        add_walls(self.space, Level(area))
        self.bots = [self.disc(start) for start in starts]
        groups = [[bot] for bot in self.bots] if each else [self.bots]
        self.pilots = [Pilot(self.space, group, controller, **options) for group in groups]
        self.wheels = "diffdrive" in controller or options.get("drive") == "differential"
        self.least_gap, self.top_speed, self.seen = math.inf, 0.0, set()

    def disc(self, position, body_type=pymunk.Body.DYNAMIC):
        body = pymunk.Body(1, math.inf, body_type)
        body.position = tuple(position)
        self.space.add(body, pymunk.Circle(body, 0.3))
        return body

    @property
    def positions(self):
        return np.array([bot.position for bot in self.bots])

    @property
    def status(self):
        return [status for pilot in self.pilots for status in pilot.status]

    def run(self, goals, seconds, rate=10, until_arrived=False):
        """One goal per bot. Returns the seconds played; `top_speed` is that of this run, turning included."""
        self.top_speed = 0.0
        for step in range(round(seconds * rate)):
            for pilot in self.pilots:
                commands = pilot.steer([goals[self.bots.index(body)] for body in pilot.bodies])
                self.top_speed = max(self.top_speed, np.abs(commands).max())
                for body, (first, second) in zip(pilot.bodies, commands, strict=True):
                    body.velocity = body.rotation_vector * first if self.wheels else (first, second)
                    body.angular_velocity = second * self.wheels
            for _ in range(30 // rate):
                self.space.step(1 / 30)
            self.least_gap = min(self.least_gap, pdist(self.positions).min(initial=math.inf) - 0.6)
            self.seen.update(self.status)
            if until_arrived and set(self.status) == {"arrived"}:
                return step / rate
        return seconds

    def arrives(self, goals, seconds, **options):
        self.run(goals, seconds, until_arrived=True, **options)
        return np.linalg.norm(self.positions - goals, axis=1).max() < 0.15

    def rests(self, goals):
        self.run(goals, 2)
        return self.top_speed == 0
