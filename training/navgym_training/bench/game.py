"""A small pymunk game in pixels at 60 Hz, built without navgym's levels, in which to score and time pilots."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymunk

from navgym_agents.pilot.space.pilot import Pilot

FRAME = 1 / 60
SCREEN = np.array([1280.0, 720.0])
WALLS_PER_SCREEN, BOXES_PER_SCREEN = 6, 4
BOT_RADIUS, BOT_SPEED = 12.0, 200.0
ARRIVAL = 15.0  # pixels from a goal
ROOM = 60.0  # pixels around a start, a goal or a wall
PATIENCE = 10.0  # seconds for a trip, besides three times what the straight line takes
BOT = 1  # collision type
TILE, ROOM_TILES = 40.0, 10
ACROSS = np.array([1.0, 0.0])


@dataclass
class TripCounts:
    untouched: int = 0
    touched: int = 0
    timed_out: int = 0

    @property
    def success(self) -> float:
        return self.untouched / (self.untouched + self.touched + self.timed_out)


class Game:
    """Bots among Segment walls and boxes that glide, spin and heed nothing. `size` screens wide and as many high."""

    def __init__(self, bots: int = 8, size: int = 1, seed: int = 0) -> None:
        self.space, self.extent, self.trips = pymunk.Space(), SCREEN * size, TripCounts()
        self._rng = np.random.default_rng(seed)
        self._add_walls(WALLS_PER_SCREEN * size**2)
        self.boxes = [self._add_box() for _ in range(BOXES_PER_SCREEN * size**2)]
        self.bots = [self._add_bot() for _ in range(bots)]
        self.goals, self._time_left = np.zeros((bots, 2)), np.zeros(bots)
        self._touched: set[pymunk.Body] = set()
        self.space.on_collision(BOT, pre_solve=lambda arbiter, space, data: self._touched.update(arbiter.bodies))
        for index in range(bots):
            self._send(index)

    def pilots(self, controller: Any, together: bool = False, **options: Any) -> Callable[[], Any]:
        """A function that gives every bot's command, from one Pilot each or from one for all."""
        if together:
            pilot = Pilot(self.space, self.bots, controller, max_speed=BOT_SPEED, **options)
            return lambda: pilot.steer(self.goals)
        each = [Pilot(self.space, bot, controller, max_speed=BOT_SPEED, **options) for bot in self.bots]
        return lambda: [pilot.steer(goal) for pilot, goal in zip(each, self.goals.tolist(), strict=True)]

    def step(self, commands: Any, differential: bool = False) -> None:
        """One frame."""
        for bot, (first, second) in zip(self.bots, commands, strict=True):
            if differential:
                bot.velocity, bot.angular_velocity = bot.rotation_vector * first, second
            else:
                bot.velocity = first, second
        for box in self.boxes:
            inside = np.clip(box.position, 2 * ROOM, self.extent - 2 * ROOM)
            leaving = (np.array(box.position) - inside) * np.array(box.velocity) > 0
            box.velocity = tuple(np.where(leaving, -1, 1) * np.array(box.velocity))
        self.space.step(FRAME)
        self._time_left -= FRAME
        for index, bot in enumerate(self.bots):
            arrived = math.dist(bot.position, self.goals[index]) < ARRIVAL
            if arrived or self._time_left[index] < 0:
                self.trips.timed_out += not arrived
                self.trips.touched += arrived and bot in self._touched
                self.trips.untouched += arrived and bot not in self._touched
                self._send(index)

    def _add_walls(self, count: int) -> None:
        (width, height), ground = self.extent.tolist(), self.space.static_body
        corners = [(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)]
        self.space.add(*(pymunk.Segment(ground, corners[side - 1], corners[side], 3) for side in range(4)))
        for _ in range(count):
            half = pymunk.Vec2d(self._rng.uniform(40, 90), 0).rotated(self._rng.uniform(0, math.pi))
            middle = self._free_place(half.length + ROOM)
            self.space.add(pymunk.Segment(ground, middle - half, middle + half, 3))

    def _add_box(self) -> pymunk.Body:
        box = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        box.position, box.angular_velocity = self._free_place(ROOM), self._rng.uniform(-0.5, 0.5)
        box.velocity = pymunk.Vec2d(self._rng.uniform(30, 80), 0).rotated(self._rng.uniform(0, math.tau))
        self.space.add(box, pymunk.Poly.create_box(box, tuple(self._rng.uniform(30, 70, 2))))
        return box

    def _add_bot(self) -> pymunk.Body:
        bot = pymunk.Body(1, math.inf)
        bot.position = self._free_place(ROOM)
        shape = pymunk.Circle(bot, BOT_RADIUS)
        shape.collision_type = BOT
        self.space.add(bot, shape)
        return bot

    def _free_place(self, room: float) -> pymunk.Vec2d:
        while True:
            place = pymunk.Vec2d(*self._rng.uniform(0, self.extent).tolist())
            if self.space.point_query_nearest(place, room, pymunk.ShapeFilter()) is None:
                return place

    def _send(self, index: int) -> None:
        bot, goal = self.bots[index], self._free_place(ROOM / 2)
        self.goals[index] = goal
        self._time_left[index] = PATIENCE + 3 * (goal - bot.position).length / BOT_SPEED
        self._touched.discard(bot)


class Dungeon:
    """Square rooms of one shape per wall tile, and bots whose shortest way leads through a door that can be toggled."""

    def __init__(self, bots: int, rooms_across: int) -> None:
        self.space, tiles = pymunk.Space(), range(ROOM_TILES * rooms_across + 1)
        for x, y in itertools.product(tiles, tiles):
            is_doorway = ROOM_TILES // 2 in (x % ROOM_TILES, y % ROOM_TILES) and 0 < min(x, y) <= max(x, y) < tiles[-1]
            if not (x % ROOM_TILES and y % ROOM_TILES) and not is_doorway:
                self.space.add(self._tile(x, y))
        corner = rooms_across // 2 * ROOM_TILES
        self.door = self._tile(corner + ROOM_TILES, corner + ROOM_TILES // 2)
        self.bots = [pymunk.Body(1, math.inf) for _ in range(bots)]
        for bot, (x, y) in zip(self.bots, itertools.product(range(1, ROOM_TILES), repeat=2), strict=False):
            bot.position = (corner + x + 0.5) * TILE, (corner + y + 0.5) * TILE
            self.space.add(bot, pymunk.Circle(bot, BOT_RADIUS))
        self.goals = (
            np.array([bot.position for bot in self.bots]) + (rooms_across // 3 + 1) * ROOM_TILES * TILE * ACROSS
        )

    def toggle_door(self) -> None:
        (self.space.remove if self.door.space else self.space.add)(self.door)

    def step(self, commands: Any, frames: int) -> None:
        for bot, velocity in zip(self.bots, commands.tolist(), strict=True):
            bot.velocity = velocity
        for _ in range(frames):
            self.space.step(FRAME)

    def _tile(self, x: int, y: int) -> pymunk.Poly:
        box = pymunk.BB(x * TILE, y * TILE, (x + 1) * TILE, (y + 1) * TILE)
        return pymunk.Poly.create_box_bb(self.space.static_body, box)


def play_game(controller: Any, seconds: float = 60.0, *, rate: int = 60, seed: int = 0, **options: Any) -> TripCounts:
    """How the trips of eight bots end, when each has a Pilot with these options that decides `rate` times a second.

    Unless the options say otherwise the pilots plan no paths, so that it is the controller that is scored.
    """
    game = Game(seed=seed)
    decide, differential = game.pilots(controller, **{"plan": False} | options), options.get("drive") == "differential"
    for _ in range(round(seconds * rate)):
        commands = decide()
        for _ in range(round(1 / (rate * FRAME))):
            game.step(commands, differential)
    return game.trips
