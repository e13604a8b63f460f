from navgym.level.generators import rooms
from navgym.sim.case import Case, Draw
from navgym.sim.placing import random_trips
from navgym.sim.scenario import Scenario


class Rooms(Scenario):
    """Follow a planned path through a generated building with doors, furniture, dead ends and U-traps."""

    size: float = 24.0
    agents: int = 1
    guide: str = "navmesh"

    cases_per_level = 4
    has_terrain = False

    def case(self, draw: Draw) -> Case:
        level = draw.level(lambda rng: rooms(rng, self.size))

        def suits(straight: float, path: float) -> bool:
            return 10 <= path <= 40 and path > straight + 2 * self.radius  # a mere graze leaves the goal in sight

        return random_trips(self, level, draw.rng, suits, "of 10-40 m")
