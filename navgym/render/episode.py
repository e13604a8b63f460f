"""Pictures of a running episode: the level, trails, routes, the fan, the bodies and how it ended."""

import colorsys
from collections import Counter
from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

from navgym.errors import require_choice
from navgym.render.fan import draw_fan, draw_scores
from navgym.render.framing import action_bounds, fitted_view, picture_shape
from navgym.render.level import OVERSAMPLING, Colour, Viewport, draw_level
from navgym.render.outlines import in_world, real_robot
from navgym.render.overlays import body_states, draw_task, has_overlay
from navgym.render.pen import Pen, font
from navgym.sim.score import Outcome
from navgym.sim.simulation import Simulation

OVERLAYS = ("density", "flow", "state", "scores")
ROBOT, WALKER, GOAL, INK, WHITE = (36, 98, 224), (232, 150, 62), (22, 150, 84), (34, 39, 50), (255, 255, 255)
CRASH, MUTED, REMEMBERED = (226, 48, 62), (176, 184, 198), (214, 70, 200)
OUTCOME_COLOURS = {Outcome.SUCCESS: (96, 214, 140), Outcome.TIMEOUT: (246, 200, 84)}  # on the dark caption
FAILURE = (255, 116, 116)
STATE_COLOURS = ((36, 98, 224), (22, 160, 94), (226, 48, 62), (232, 150, 40), (140, 84, 200), (20, 160, 176))
CAPTION_HEIGHT = 28  # pixels
WALKER_TRAIL, LONGEST_TRAIL = 3.0, 60.0  # seconds
MOST_TRAILS = 40  # with more robots than this, trails are short and no fan is drawn


class Painter:
    """Paints one world, call after call. All pictures have the shape of the first, whose longer side is `size`."""

    def __init__(self, size: int = 512, label: str = "", overlays: Iterable[str] = ()) -> None:
        self.size, self.label, self.overlays = size, label, set(overlays)
        for overlay in self.overlays:
            require_choice("overlay", overlay, OVERLAYS)
        self._episode: tuple[Simulation, int, int] | None = None
        self._shape: tuple[int, int] | None = None
        self._backdrop_of: object = None
        self._time = 0.0
        self._trail: list[np.ndarray] = []
        self.state_colours: dict[str, Colour] = {}  # painters side by side should share one

    def follow(self, simulation: Simulation, world: int = 0) -> None:
        """Lengthen the trails without painting."""
        bodies, time = simulation.bodies, float(simulation.score.time[world].max())
        episode = (simulation, world, int(simulation.case[world]))
        if episode != self._episode or time < self._time:
            self._episode, self._trail = episode, []
            self._frame(simulation, world)
        if time > self._time or not self._trail:
            self._trail.append(np.where(bodies.present[world, :, None], bodies.position[world], np.nan))
            del self._trail[: -round(LONGEST_TRAIL / bodies.dt[world]) - 1]
        self._time = time

    def paint(self, simulation: Simulation, world: int = 0, scores: np.ndarray | None = None) -> Image.Image:
        """An RGB picture of the world as it is now, with any `scores` of the first robot's headings."""
        self.follow(simulation, world)
        image = self._backdrop.copy()
        pen, colours = Pen(image, self._view), self._body_colours(simulation, world)
        draw_task(pen.draw, self._view, simulation, world, self.overlays)
        pen.marks(simulation.guidance.remembered(world, 0), REMEMBERED)
        self._draw_trails(pen, simulation, world, colours)
        _draw_goals(pen, simulation, world, colours)
        if simulation.bodies.present[world, 0] and simulation.pool.robots <= MOST_TRAILS:
            draw_fan(pen, simulation, world, 0)
        if scores is not None:
            draw_scores(pen, simulation, world, 0, scores)
        _draw_bodies(pen, simulation, world, colours)
        scene = image.reduce(OVERSAMPLING)
        picture = Image.new("RGB", (scene.width, scene.height + CAPTION_HEIGHT), INK)
        picture.paste(scene, (0, CAPTION_HEIGHT))
        self._write_caption(picture, simulation, world)
        self._write_legend(picture)
        return picture

    def _frame(self, simulation: Simulation, world: int) -> None:
        bounds, level = action_bounds(simulation, world), simulation.pool.cases[simulation.case[world]].level
        self._shape = self._shape or picture_shape(bounds, self.size)
        view = fitted_view(bounds, self._shape)
        if self._backdrop_of != (level, view.bounds):
            self._backdrop_of, self._view = (level, view.bounds), Viewport(view.bounds, max(self._shape) * OVERSAMPLING)
            self._backdrop = draw_level(level, view).resize(
                (self._view.width, self._view.height), Image.Resampling.NEAREST
            )

    def _body_colours(self, simulation: Simulation, world: int) -> list[Colour]:
        if "state" in self.overlays and has_overlay(simulation, "state"):
            states = body_states(simulation, world)
            for state in sorted(set(states) - {""} - set(self.state_colours)):
                self.state_colours[state] = STATE_COLOURS[len(self.state_colours) % len(STATE_COLOURS)]
            return [self.state_colours.get(state, WALKER) for state in states]
        robots = simulation.pool.robots
        return [_robot_colour(robot, robots) for robot in range(robots)] + [WALKER] * simulation.pool.walkers

    def _draw_trails(self, pen: Pen, simulation: Simulation, world: int, colours: list[Colour]) -> None:
        trail, robots = np.array(self._trail), simulation.pool.robots
        recent = round(WALKER_TRAIL / simulation.bodies.dt[world]) + 1
        for body in reversed(range(trail.shape[1])):
            is_long = body < robots <= MOST_TRAILS
            points = trail[:, body] if is_long else trail[-recent:, body]
            width, opacity = (2.5, 0.85) if body == 0 and robots == 1 else (1.5, 0.5)
            pen.line(points[~np.isnan(points[:, 0])], colours[body], width, opacity)

    def _write_caption(self, picture: Image.Image, simulation: Simulation, world: int) -> None:
        draw, middle, letters = ImageDraw.Draw(picture), CAPTION_HEIGHT // 2, font(15)
        right = picture.width - 8.0
        for text, colour in [(f"{self._time:.1f} s", MUTED), *verdicts(simulation.score.outcome[world])]:
            draw.text((right, middle), text, colour, letters, "rm")
            right -= max(draw.textlength(text, letters), 42) + 10
        label = " ".join(self.label.split())[-200:]
        while len(label) > 4 and draw.textlength(label, letters) > right - 8:
            label = "..." + label[4:]
        draw.text((8, middle), label, WHITE, letters, "lm")

    def _write_legend(self, picture: Image.Image) -> None:
        draw, left, middle = ImageDraw.Draw(picture), 0.0, picture.height - 10
        for state, colour in self.state_colours.items():
            width = 26 + draw.textlength(state, font(12))
            draw.rectangle((left, middle - 10, left + width, middle + 10), WHITE)
            draw.circle((left + 10, middle), 4, colour)
            draw.text((left + 19, middle), state, INK, font(12), "lm")
            left += width


def _robot_colour(robot: int, robots: int) -> Colour:
    """Hues from blue round the wheel, so that neighbours in a group look alike."""
    if robot == 0:
        return ROBOT
    red, green, blue = (round(255 * part) for part in colorsys.hls_to_rgb(0.61 - 0.85 * robot / robots, 0.43, 0.68))
    return red, green, blue


def _draw_goals(pen: Pen, simulation: Simulation, world: int, colours: list[Colour]) -> None:
    if not simulation.scenario.ends_at_goal:
        return
    bodies, robots = simulation.bodies, simulation.pool.robots
    for robot in np.flatnonzero(bodies.present[world, :robots]):
        goal, tolerance = simulation.guidance.tours.goal[world, robot], simulation.score.tolerance[world]
        colour = GOAL if robots == 1 else colours[robot]
        if robots == 1:
            if simulation.pool.guided[0] or simulation.scenario.guide == "memory":
                pen.dotted([bodies.position[world, 0], *simulation.guidance.route(world, 0)], GOAL)
            pen.disc(goal, tolerance, colour, 0.25)
        pen.ring(goal, tolerance, colour, 2.0 if robots == 1 else 1.0)


def _draw_bodies(pen: Pen, simulation: Simulation, world: int, colours: list[Colour]) -> None:
    bodies, robots, outcomes = simulation.bodies, simulation.pool.robots, simulation.score.outcome[world]
    model = real_robot(simulation, world)
    for body in np.flatnonzero(bodies.present[world])[::-1]:
        position, radius = bodies.position[world, body], bodies.radius[world, body]
        if body < robots and outcomes[body] in (Outcome.COLLISION, Outcome.HAZARD, Outcome.FALL):
            halo = radius + 7 * OVERSAMPLING / pen.view.scale
            pen.disc(position, halo, CRASH, 0.3)
            pen.ring(position, halo, CRASH, 2.0)
        is_tiny = radius * pen.view.scale < 4 * OVERSAMPLING
        if body < robots and model is not None and model.footprint is not None and not is_tiny:
            pen.polygon(in_world(simulation, world, body, model.corners), colours[body], INK)
            pen.line(in_world(simulation, world, body, np.array([0, 0.85 * model.corners.real.max()])), WHITE, 1.5)
            continue
        pen.disc(position, radius, colours[body])
        if is_tiny:
            continue
        pen.ring(position, radius, INK, 1.0)
        nose = bodies.velocity[world, body] / max(np.hypot(*bodies.velocity[world, body]), 0.2)
        if body < robots and simulation.robots.drive_kind.turns:
            nose = np.array([np.cos(bodies.heading[world, body]), np.sin(bodies.heading[world, body])])
        pen.line([position, position + 0.85 * radius * nose], WHITE, 1.5)


def verdicts(outcomes: np.ndarray) -> list[tuple[str, Colour]]:
    counts = Counter(Outcome(outcome) for outcome in outcomes.tolist() if outcome not in (0, Outcome.ABSENT))
    return [
        (f"{f'{count} ' if len(outcomes) > 1 else ''}{outcome.name.lower()}", OUTCOME_COLOURS.get(outcome, FAILURE))
        for outcome, count in sorted(counts.items(), reverse=True)
    ]
