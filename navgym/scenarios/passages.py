"""Groups of robots meet where there is little room. A robot leaves when its episode ends."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import shapely

from navgym.errors import NavgymError, require_positive
from navgym.level.level import Level
from navgym.scenarios.circles import ManyRobots
from navgym.sim.case import Case, Draw, Walkers
from navgym.sim.options import Ignored
from navgym.sim.placing import BODY_GAP, scatter

Box = tuple[float, float, float, float]
BYSTANDER_RADIUS = 0.25  # metres


@lru_cache(maxsize=8)
def level_of_boxes(floors: tuple[Box, ...]) -> Level:
    return Level(shapely.union_all([shapely.box(*floor) for floor in floors]).simplify(0))


class Passage(ManyRobots):
    """Each group starts in one box and ends in another; its subclasses lay them out."""

    width: float = 3.0
    spare: float = 0.0  # if above 0, the width is instead the robot's own and this much more
    guide: str = "navmesh"

    finished_robots_leave = True
    has_terrain = False

    @property
    def half_width(self) -> float:
        return self.body.radius + self.spare / 2 if self.spare else self.width / 2

    def floors(self) -> tuple[Box, ...]:
        raise NotImplementedError

    def start_boxes(self) -> list[Box]:
        """A robot's goal lies in the box opposite its own, through the origin."""
        raise NotImplementedError

    def ignored(self) -> Iterator[Ignored]:
        yield from super().ignored()
        if self.spare:
            yield Ignored(("width",), "spare sets the width")

    def case(self, draw: Draw) -> Case:
        require_positive("width", self.width)
        require_positive("spare", self.spare, or_zero=True)
        if not self.spare and self.width <= 2 * self.body.radius + BODY_GAP:
            raise NavgymError(f"A width of {self.width:g} m leaves no room for a body of radius {self.radius:g} m.")
        boxes = self.start_boxes()
        groups = list(zip(boxes, map(len, np.array_split(np.arange(self.agents), len(boxes))), strict=True))
        starts, ends = (np.concatenate([self._inside(*group, draw.rng) for group in groups]) for _ in range(2))
        return Case(level=level_of_boxes(self.floors()), starts=starts, goals=-ends)

    def _inside(self, box: Box, count: int, rng: np.random.Generator) -> np.ndarray:
        inset = self.radius + BODY_GAP / 2
        low, high = np.add(box[:2], inset), np.subtract(box[2:], inset)
        return scatter(lambda many: rng.uniform(low, high, (many, 2)), count, 2 * self.radius + BODY_GAP, "agents")


class PassageWithBystanders(Passage):
    """One that is long enough for people to stand in."""

    bystanders: int = 0  # people who stand in its middle, 2 m apart along it

    def case(self, draw: Draw) -> Case:
        case = super().case(draw)
        if self.bystanders not in range(4) or (self.bystanders and self.walkers):
            raise NavgymError(f"There can be walkers or up to 3 bystanders, not {self.bystanders!r}.")
        if self.bystanders:
            across = max(self.half_width - BYSTANDER_RADIUS - BODY_GAP, 0.0)
            along = 2.0 * np.arange(self.bystanders) - self.bystanders + 1
            places = np.column_stack([along, draw.rng.uniform(-across, across, self.bystanders)])
            case.walkers = Walkers(starts=places, tours=places[:, None], speeds=0.0, radius=BYSTANDER_RADIUS)
        return case


class Corridor(PassageWithBystanders):
    """Two groups of ten pass each other in a corridor 3 m wide."""

    def floors(self) -> tuple[Box, ...]:
        return ((-11, -self.half_width, 11, self.half_width),)

    def start_boxes(self) -> list[Box]:
        return [(-10, -self.half_width, -3, self.half_width), (3, -self.half_width, 10, self.half_width)]


class Doorway(Passage):
    """Two groups of six swap rooms through one door 1.6 m wide."""

    width: float = 1.6
    agents: int = 12

    def floors(self) -> tuple[Box, ...]:
        return (-8, -4, -0.15, 4), (0.15, -4, 8, 4), (-1, -self.half_width, 1, self.half_width)

    def start_boxes(self) -> list[Box]:
        return [(-7, -4, -2, 4), (2, -4, 7, 4)]


class Crossroads(PassageWithBystanders):
    """Four groups of five go straight over a crossing of corridors 3 m wide."""

    def floors(self) -> tuple[Box, ...]:
        half = self.half_width
        return (-10, -half, 10, half), (-half, -10, half, 10)

    def start_boxes(self) -> list[Box]:
        half, near = self.half_width, self.half_width + 2
        return [(-9, -half, -near, half), (near, -half, 9, half), (-half, -9, half, -near), (-half, near, half, 9)]
