import dataclasses
import os
from collections.abc import Iterator
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from navgym.crowd.checks import as_vectors
from navgym.errors import NavgymError, require_choice
from navgym.files import guarding_inputs, note_input
from navgym.level.formats import load_level
from navgym.level.generators import hallways, ragged
from navgym.level.level import Level
from navgym.navmesh.parts import main_parts
from navgym.sim.case import Case, Draw
from navgym.sim.options import TERRAIN_OPTIONS, Ignored
from navgym.sim.placing import START_MARGIN, random_trips
from navgym.sim.scenario import Scenario

LEVELS_KEPT = 4
GENERATOR_OPTIONS = ("size", "obstacles", "door", "layout")
LAYOUTS = {"ragged": ragged, "hallways": hallways}

# By path and options, each with the files that it was read from, such as a ROS map's image.
_loaded: dict[tuple[str, str], tuple[Level, dict[Path, object]]] = {}


def level_from(source: str | Level, options: dict[str, Any]) -> Level:
    """A level as given, or read from a file; an unchanged file is read, and meshed, only once."""
    if isinstance(source, Level):
        return source
    key = (os.path.abspath(source), repr(sorted(options.items())))
    level, stamps = _loaded.pop(key, (None, {}))
    if level is None or any(_stamp(file) != stamp for file, stamp in stamps.items()):
        with guarding_inputs() as files:
            level = load_level(source, **options)
        stamps = {file: _stamp(file) for file in files}
    for file in stamps:
        note_input(file)
    _loaded[key] = level, stamps
    if len(_loaded) > LEVELS_KEPT:
        del _loaded[next(iter(_loaded))]
    return level


def _stamp(file: Path) -> object:
    return file.exists() and (file.stat().st_mtime_ns, file.stat().st_size)


class LevelScenario(Scenario):
    """A scenario that can be played on the user's own map."""

    level: str | Level | None = None  # by default the scenario makes its own
    reader: dict[str, Any] = field(default_factory=dict)  # options for load_level, as in reader.scale=0.5

    def ignored(self) -> Iterator[Ignored]:
        yield from super().ignored()
        if self.level is None:
            yield Ignored(TERRAIN_OPTIONS, "its own ground is flat; give level=FILE too")
        else:
            yield Ignored(GENERATOR_OPTIONS, "that shapes the generated levels, which level= replaces")
        if not isinstance(self.level, str):
            yield Ignored(("reader",), "it reads no file; give level=FILE too")

    @cached_property
    def given_level(self) -> Level | None:
        return None if self.level is None else level_from(self.level, self.reader)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.given_level.notes if self.given_level else ()


class PartScenario(LevelScenario):
    """A scenario that is played in one connected part of the map."""

    part: tuple | None = None  # [x, y] in the part of your map to play in; by default the largest

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.part is not None:
            as_vectors("part", self.part, 1)
            if self.level is None:
                raise NavgymError("part=X,Y is a place on your own map; give level=FILE too.")

    @property
    def played_part(self) -> Any:
        """As `NavMesh.sample` takes it."""
        return "largest" if self.part is None else as_vectors("part", self.part, 1)[0]

    @property
    def notes(self) -> tuple[str, ...]:
        if self.given_level is None or self.part is not None:
            return super().notes
        parts = main_parts(self.mesh(self.given_level, START_MARGIN))
        if len(parts) < 2:
            return super().notes
        others = "; ".join(map(str, parts[1:]))
        return *super().notes, f"Played in the largest part ({parts[0]}). part=X,Y chooses another: {others}."

    def generated(self) -> Self:
        return self if self.level is None else dataclasses.replace(self, level=None, part=None)


class OwnLevel(PartScenario):
    """Follow a planned path across your own map (level=FILE), or without one across generated scan-like maps."""

    min_path: float = 3.0
    max_path: float = 30.0
    agents: int = 1
    layout: str = "ragged"  # of the generated maps; or hallways, which walkers jam
    guide = "navmesh"

    cases_per_level = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("layout", self.layout, LAYOUTS)
        if not 0 <= self.min_path < self.max_path:
            raise NavgymError(f"min_path ({self.min_path}) must be 0 or more, and below max_path ({self.max_path}).")

    def case(self, draw: Draw) -> Case:
        return random_trips(
            self,
            self.given_level or draw.level(LAYOUTS[self.layout]),
            draw.rng,
            lambda _, path: self.min_path <= path <= self.max_path,
            f"of {self.min_path:g}-{self.max_path:g} m",
            reach=self.max_path,
            part=self.played_part,
        )
