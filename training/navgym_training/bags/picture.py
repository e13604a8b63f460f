"""One decision from above, with the robot facing up: its scan, its arcs and its command."""

import cmath
import math

import numpy as np
from PIL import Image, ImageDraw

from navgym.geometry import as_pairs
from navgym.level.edges import Stop
from navgym.render.episode import CAPTION_HEIGHT, CRASH, GOAL, INK, MUTED, REMEMBERED, ROBOT, WALKER, WHITE
from navgym.render.fan import RAY_COLOURS
from navgym.render.level import FLOOR, OVERSAMPLING, Viewport
from navgym.render.outlines import DrawnArcs
from navgym.render.pen import Pen, font
from navgym_training.bags.diagnosis import gaps_to_outline
from navgym_training.bags.replay import BagReplay, Decision

SIZE = 480  # pixels
SHOWN = 3.3  # metres beyond the robot
COMMAND_TIME = 3.0  # seconds for which the command is drawn
FREE = RAY_COLOURS[Stop.NONE]
KEY = {"scan": INK, "free": FREE, "command": ROBOT, "mover": WALKER, "own body": REMEMBERED, "invalid": CRASH}


def paint(replay: BagReplay, decision: Decision) -> Image.Image:
    """For the replay's latest decision."""
    robot, reach = replay.robot, SHOWN + replay.robot.outer_radius
    view = Viewport((-reach, -reach, reach, reach), SIZE * OVERSAMPLING)
    image = Image.new("RGB", (view.width, view.height), FLOOR)
    pen = Pen(image, view)
    for metres in range(1, int(reach) + 1):
        pen.ring((0, 0), metres, MUTED, 0.5)
    place, inverse = complex(*decision.pose[:2]), cmath.rect(1.0, -decision.pose[2])
    goal = (decision.goal - place) * inverse
    if decision.status != "refused":
        for path in _free_paths(replay, goal):
            pen.line(_up(path), FREE, 1.0)
    if robot.footprint is None:
        pen.disc((0, 0), robot.rounding, ROBOT)
    else:
        pen.polygon(_up(robot.corners), ROBOT, ROBOT)
    if decision.status != "refused":
        _draw_scan(pen, replay, decision, 0.97 * reach)
    for x, y, vx, vy, radius in decision.movers:
        centre = (complex(x, y) - place) * inverse
        pen.ring(_up(centre), radius, WALKER, 1.5)
        pen.line(_up(np.array([centre, centre + complex(vx, vy) * inverse])), WALKER, 2.0)
    pen.ring(_up(goal * min(0.93 * reach / max(abs(goal), 1e-9), 1.0)), 0.1, GOAL, 2.5)
    pen.line(_up(_command_path(replay, decision)), ROBOT, 3.0)
    return _captioned(image.reduce(OVERSAMPLING), decision)


def _up(points: np.ndarray | complex) -> np.ndarray:
    return as_pairs(1j * np.asarray(points))


def _free_paths(replay: BagReplay, goal: complex) -> np.ndarray:
    free = replay.pilot.distances[0]
    if replay.robot.drive != "holonomic":
        return DrawnArcs.of(replay.robot, len(free), max(free.max(), 1e-3)).paths(free)
    ends = free * np.exp(1j * (cmath.phase(goal) + np.linspace(0, math.tau, len(free), endpoint=False)))
    return ends[:, None] * (0, 1)


def _draw_scan(pen: Pen, replay: BagReplay, decision: Decision, rim: float) -> None:
    scan, points = decision.scan, replay.points(decision.scan)
    own, invalid = gaps_to_outline(replay.robot, points) == 0, np.isnan(points) & ~(scan.ranges >= scan.range_max)
    pen.marks(_up(points[(np.abs(points) < 2 * rim) & ~own]), INK)
    pen.marks(_up(points[own]), REMEMBERED)
    pen.marks(_up(rim * replay.directions(scan)[invalid]), CRASH)


def _command_path(replay: BagReplay, decision: Decision) -> np.ndarray:
    """That of the robot's nose, as with the arcs, for half a turn at most."""
    robot, velocity, turn_rate = replay.robot, decision.velocity, decision.turn_rate
    times = np.linspace(0, min(COMMAND_TIME, math.pi / max(abs(turn_rate), 1e-9)), 24)
    tip = robot.corners.real.min() - robot.rounding if velocity.real < 0 else robot.corners.real.max() + robot.rounding
    chords = velocity * times * np.sinc(turn_rate * times / math.tau) * np.exp(0.5j * turn_rate * times)
    return chords + tip * (robot.drive != "holonomic") * np.exp(1j * turn_rate * times)


def _captioned(picture: Image.Image, decision: Decision) -> Image.Image:
    sheet = Image.new("RGB", (SIZE, SIZE + 2 * CAPTION_HEIGHT), INK)
    sheet.paste(picture, (0, CAPTION_HEIGHT))
    draw, middle = ImageDraw.Draw(sheet), CAPTION_HEIGHT // 2
    speed = abs(decision.velocity) if decision.velocity.imag else decision.velocity.real
    draw.text((8, middle), f"{decision.time:.1f} s   {decision.status}", WHITE, font(14), "lm")
    draw.text((SIZE - 8, middle), f"{speed:z.2f} m/s   {decision.turn_rate:+z.2f} rad/s", WHITE, font(14), "rm")
    draw.rectangle((0, SIZE + CAPTION_HEIGHT, SIZE, sheet.height), WHITE)
    left, row = 10.0, sheet.height - middle
    for name, colour in (KEY | {"goal": GOAL}).items():
        draw.circle((left + 4, row), 4, colour)
        draw.text((left + 12, row), name, INK, font(12), "lm")
        left += 28 + draw.textlength(name, font(12))
    return sheet
