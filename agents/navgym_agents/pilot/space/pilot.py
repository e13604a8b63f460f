"""Steering bodies in the user's own pymunk space."""

import math
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import Any

import numpy as np
import pymunk
from numpy.typing import ArrayLike

from navgym.body import Body
from navgym.compiling import compile_ahead
from navgym.errors import NavgymError, require_choice, require_positive
from navgym.navmesh import NavMesh
from navgym_agents.loading import load_controller
from navgym_agents.pilot.arguments import Twist, per_bot
from navgym_agents.pilot.rehearsals import FILTERS
from navgym_agents.pilot.space.shapes import enclosing_radius
from navgym_agents.pilot.space.shared import SharedSpace, shared_by
from navgym_agents.pilot.space.squad import Member, Setup, Squad, SquadState
from navgym_agents.pilot.space.terrain import compile_steps


class Pilot:
    """Steers one body, or a list of bodies, with any controller. It reads the space and changes nothing in it.

    Lengths and speeds are in the space's units. For a list of bodies, each may be one number or one per body.

    controller: a name such as "general" or "orca:margin=0.1", a run folder, a policy file or a controller.
        It has the filters arrival and shield, unless it is named as in "orca:shield=false".
    dt: the seconds between calls of `steer`. The default also suits more frequent calls.
    radius: by default that of the disc about the body's position that holds its shapes.
    units_per_metre: the scale at which the controller sees the space; by default one that it is at home in.
    navmesh: gives waypoints until the space changes. It is in the space's units or in metres; its radius tells which.
    plan: whether a bot gets a path round the space's own fixed shapes.
    drive: "holonomic" or "differential"; by default the policy's own.
    max_acceleration, max_turn_rate: what the game allows, for the controller to plan with.
    margin: the controller takes the radius to be this much larger; by default it is told the true one.
    tolerance: the body stops this near its goal; by default a quarter of its radius.
    priority: a bot with twice as much gives way half as much, and leads in a jam.
    hold: nothing pushes the bot aside.
    team: a name. Bots make way only for their own team; without one, all of a space are one team.
    hazards, steps: see `mark`.
    """

    def __init__(
        self,
        space: pymunk.Space,
        body: pymunk.Body | Sequence[pymunk.Body],
        controller: Any = "general",
        max_speed: ArrayLike = 1.0,
        *,
        dt: float = 0.1,
        radius: ArrayLike | None = None,
        units_per_metre: float | None = None,
        navmesh: NavMesh | None = None,
        drive: str | None = None,
        max_acceleration: ArrayLike = math.inf,
        max_turn_rate: ArrayLike | None = None,
        margin: ArrayLike | None = None,
        tolerance: ArrayLike | None = None,
        hazards: Iterable[pymunk.Shape] | None = None,
        steps: Mapping[pymunk.Shape, float] | None = None,
        plan: bool = True,
        priority: ArrayLike = 1.0,
        hold: ArrayLike = False,
        team: Any = None,
    ) -> None:
        if not isinstance(space, pymunk.Space):
            raise NavgymError(f"space must be a pymunk.Space, not {type(space).__name__}.")
        if not isinstance(navmesh, NavMesh | None):
            raise NavgymError(f"navmesh must be a navgym.NavMesh, not {type(navmesh).__name__}.")
        members = _members(
            body, radius, max_speed, max_acceleration, max_turn_rate, margin, tolerance, priority, hold, team
        )
        if not members:
            raise NavgymError(f"body must be a pymunk.Body or a list of them, not {body!r}.")
        compile_ahead(FILTERS)
        self._single, self._usual = not isinstance(body, Iterable), members[0]
        self._shared: SharedSpace | None = shared_by(space)
        self._squad: Squad | None = None
        self._state: SquadState | None = None  # of a copy that has yet to join its space
        with self._shared.lock:
            self._regroup(
                Setup(space, load_controller(controller), dt, drive, units_per_metre, navmesh, bool(plan)),
                members,
                None,
            )
            if steps is not None or hazards is not None:
                self.mark(() if hazards is None else hazards, steps)
            if self._squad and navmesh is not None and len(space.shapes) > sum(len(b.shapes) for b in self.bodies):
                self._squad.wayfinder.prepare()  # now, so that any warning comes from this call

    @property
    def units_per_metre(self) -> float:
        return float(self._setup.units_per_metre)

    @property
    def bodies(self) -> list[pymunk.Body]:
        """In the order of the goals, the commands and `status`."""
        return [member.body for member in self._members]

    @property
    def status(self) -> Any:
        """After the last `steer`: "moving", "arrived", "waiting" or "blocked". For a list of bodies, a list of them."""
        with self._lock():
            statuses = self._squad.statuses() if self._squad else []
        return statuses[0] if self._single else statuses

    @property
    def filters(self) -> list[str]:
        """The names of those that follow the controller, in order."""
        with self._lock():
            return self._squad.controller.names(self._squad.bots.drive) if self._squad else []

    def steer(self, goal: Any) -> Any:
        """The velocity to give the body, as a Vec2d; for a differential drive, a Twist (speed, turn_rate).

        For a list of bodies, `goal` is one point or one per body, and the result an array with one such row per body.
        A goal of None or NaN is none: the bot stands, and makes way for others.
        """
        with self._lock():
            if self._squad is None:
                return np.empty((0, 2))
            commands, turns = self._squad.steer(goal), self._squad.bots.team.drive_kind.turns
        return (Twist if turns else pymunk.Vec2d)(*commands[0].tolist()) if self._single else commands

    def add(
        self,
        body: pymunk.Body | Sequence[pymunk.Body],
        max_speed: ArrayLike | None = None,
        *,
        radius: ArrayLike | None = None,
        max_acceleration: ArrayLike | None = None,
        max_turn_rate: ArrayLike | None = None,
        margin: ArrayLike | None = None,
        tolerance: ArrayLike | None = None,
        priority: ArrayLike | None = None,
        hold: ArrayLike | None = None,
        team: Any = None,
    ) -> None:
        """Append a body or a list of them; the pilot then steers a list. Settings default to the first body's."""
        given = (max_speed, max_acceleration, max_turn_rate, margin, tolerance, priority, hold, team)
        limits = (usual if own is None else own for own, usual in zip(given, self._usual[2:], strict=True))
        with self._lock():
            self._regroup(self._setup, self._members + _members(body, radius, *limits), self._remember())
            self._single = False

    def set(self, body: pymunk.Body | Sequence[pymunk.Body], **settings: Any) -> None:
        """Change any of the keywords of `add` for a body or a list of them. They keep their goals and their paths."""
        bodies = _as_bodies(body)
        for name in settings:
            require_choice("setting", name, Member._fields[1:])
        columns = {name: per_bot(name, value, len(bodies)) for name, value in settings.items()}
        with self._lock():
            members = {member.body: member for member in self._members}
            for row, each in enumerate(bodies):
                if each not in members:
                    raise NavgymError(f"This pilot does not steer {each}, so it has no settings to change.")
                members[each] = _checked(members[each]._replace(**{name: own[row] for name, own in columns.items()}))
            if list(members.values()) != self._members:
                self._regroup(self._setup, list(members.values()), self._remember())

    def remove(self, body: pymunk.Body | Sequence[pymunk.Body]) -> None:
        """Stop steering a body or a list of them; the pilot then steers a list. The others keep their order."""
        leaving = frozenset(_as_bodies(body))
        with self._lock():
            if unknown := leaving.difference(self.bodies):
                raise NavgymError(f"This pilot does not steer {next(iter(unknown))}, so it cannot be removed.")
            kept = [row for row, each in enumerate(self.bodies) if each not in leaving]
            self._regroup(self._setup, [self._members[row] for row in kept], self._remember(kept))
            self._single = False

    def mark(
        self,
        hazards: Iterable[pymunk.Shape] = (),
        steps: Mapping[pymunk.Shape, float] | None = None,
        *,
        step_height: float = Body.step_height,
        safe_drop: float = Body.safe_drop,
    ) -> None:
        """Replace what the pilot knows of shapes beyond their geometry.

        hazards: shapes to keep off, even if they are sensors or filtered out.
        steps: shapes that are floors, each with its height; the ground is at 0, and a pit below. They are taken as
        they lie now, and where they overlap the later one wins. The body climbs `step_height` and drops `safe_drop`.
        """
        if not (steps is None or isinstance(steps, Mapping)):
            raise NavgymError(f"steps must be a dict from each shape to its height, not {steps!r}.")
        hazards, steps = list(hazards) if isinstance(hazards, Iterable) else [hazards], steps or {}
        for shape in (*hazards, *steps):
            if not isinstance(shape, pymunk.Shape):
                raise NavgymError(f"Only a pymunk.Shape can be marked as a hazard or a step, not {shape!r}.")
        ledges = compile_steps(steps, Body(step_height=step_height, safe_drop=safe_drop), self.units_per_metre)
        with self._lock():
            setup = self._setup._replace(hazards=tuple(hazards), floors=tuple(steps), ledges=ledges)
            state = self._remember()
            if state and state.ways and (setup.hazards != self._setup.hazards or steps or self._setup.floors):
                state = state._replace(ways=state.ways._replace(routes=None))
            self._regroup(setup, self._members, state)

    def reset(self) -> None:
        """Forget the last command, the route and the controller's memory, as after a teleport."""
        with self._lock():
            if self._squad:
                self._squad.reset()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock():
            return vars(self) | {"_shared": None, "_squad": None, "_state": self._remember()}

    def _lock(self) -> Any:
        """That of the space. A copy joins its space only now, when that is sure to be whole."""
        if self._shared is None:
            self._shared = shared_by(self._setup.space)
            with self._shared.lock:
                self._regroup(self._setup, self._members, self._state)
        return self._shared.lock

    def _remember(self, rows: Any = slice(None)) -> SquadState | None:
        return self._squad.state(rows) if self._squad else None

    def _regroup(self, setup: Setup, members: list[Member], state: SquadState | None) -> None:
        """After an error, all is as it was."""
        if len({member.body for member in members}) < len(members):
            raise NavgymError("A pilot can steer each body only once, but was given one twice.")
        squad = Squad(shared_by(setup.space), setup, members, state) if members else None
        self._setup: Setup = squad.setup if squad else setup
        self._members: list[Member] = members
        self._squad, self._state = squad, None


def _as_bodies(body: Any) -> list[pymunk.Body]:
    bodies = list(body) if isinstance(body, Iterable) else [body]
    if not all(isinstance(each, pymunk.Body) for each in bodies):
        raise NavgymError(f"body must be a pymunk.Body or a list of them, not {body!r}.")
    return bodies


def _members(body: Any, radius: Any, *limits: Any) -> list[Member]:
    bodies = _as_bodies(body)
    radius = [enclosing_radius(each) for each in bodies] if radius is None else radius
    columns = (per_bot(*argument, len(bodies)) for argument in zip(Member._fields[1:], (radius, *limits), strict=True))
    return [_checked(Member(*row)) for row in zip(bodies, *columns, strict=True)]


def _checked(member: Member) -> Member:
    require_positive("priority", member.priority)
    if not isinstance(member.hold, bool | np.bool_):
        raise NavgymError(f"hold must be True or False, not {member.hold!r}.")
    if not isinstance(member.team, str | int | np.integer | Enum | None):
        raise NavgymError(f"team must be a name or a whole number, not {member.team!r}.")
    return member
