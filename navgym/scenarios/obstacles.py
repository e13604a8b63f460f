from navgym.level.generators import obstacle_field
from navgym.sim.case import Case, Draw
from navgym.sim.placing import random_trips
from navgym.sim.scenario import Scenario


class Obstacles(Scenario):
    """Cross a walled field of pillars and turned boxes, knowing only where the goal lies."""

    obstacles: int = 20
    size: float = 20.0  # the goal is half of this away, or more
    agents: int = 1

    cases_per_level = 4
    has_terrain = False

    def case(self, draw: Draw) -> Case:
        level = draw.level(lambda rng: obstacle_field(rng, self.obstacles, self.size))
        least = self.size / 2
        return random_trips(self, level, draw.rng, lambda straight, _: straight >= least, f"of {least:g} m or more")
