"""Drawing what the agents know, under their bodies."""

import numpy as np
from PIL.ImageDraw import ImageDraw

from navgym.behaviour import Behaviour
from navgym.behaviour.model import CrowdModel, sense
from navgym.behaviour.retrievers import DROP_OFF_RADIUS, Retrievers
from navgym.controllers import Team
from navgym.geometry import as_pairs
from navgym.render.level import Viewport
from navgym.sim.simulation import Simulation

Colour = tuple[int, int, int, int]

PATH, TRAIL, PARTICLE, OUT_OF_REACH = (205, 60, 60, 170), (90, 110, 160), (235, 150, 20, 255), (130, 130, 130, 255)
DENSITY, FLOW, DROP_OFF = (225, 90, 30), (30, 60, 120, 200), (60, 160, 90, 90)
FLOW_TIME = 0.5  # seconds of flow that a line shows


def draw_line(draw: ImageDraw, view: Viewport, points: np.ndarray, colour: Colour, width: int = 1) -> None:
    draw.line(view.to_pixels(points).ravel().tolist(), fill=colour, width=width)


def draw_disc(draw: ImageDraw, view: Viewport, centre: np.ndarray, radius: float, colour: Colour) -> None:
    (x, y), size = view.to_pixels(centre), max(radius * view.scale, 1.5)
    draw.ellipse((x - size, y - size, x + size, y + size), fill=colour)


def draw_fields(draw: ImageDraw, view: Viewport, team: Team, model: CrowdModel, world: int, overlays: set[str]) -> None:
    """The overlays "density" and "flow", as the team would sense them now."""
    if not overlays & {"density", "flow"}:
        return
    fields, darkest = sense(team, np.array([world]), model), model.high_density
    centres = as_pairs(fields.centres)
    if "density" in overlays:
        half = np.array([-1, 1]) * fields.cell / 2
        boxes = np.hstack([view.to_pixels(centres + half), view.to_pixels(centres - half)]).round().astype(int)
        for (left, top, right, bottom), share in zip(boxes.tolist(), fields.density / darkest, strict=True):
            box = (left, top, max(right - 1, left), max(bottom - 1, top))
            draw.rectangle(box, fill=(*DENSITY, int(220 * min(share, 1))))
    if "flow" in overlays:
        every_other = (np.floor(centres / fields.cell) % 2 == 0).all(axis=1)
        for centre, flow in zip(centres[every_other], as_pairs(fields.flow[every_other]), strict=True):
            draw_line(draw, view, np.array([centre, centre + flow * FLOW_TIME]), FLOW)
            draw_disc(draw, view, centre, 0.0, FLOW)


def draw_retrieval(draw: ImageDraw, view: Viewport, retrievers: Retrievers, positions: np.ndarray) -> None:
    """The roadmap with its worn edges darker, the drop-off, and the particles that lie or are carried."""
    roadmap = retrievers.roadmap
    for path, weight in zip(roadmap.paths, retrievers.trails.weights, strict=True):
        draw_line(draw, view, path, (*TRAIL, int(min(40 + 30 * weight, 230))), 1 + int(weight > 1))
    for node in roadmap.nodes:
        draw_disc(draw, view, node, 0.3 * roadmap.radius, (*TRAIL, 220))
    draw_disc(draw, view, roadmap.nodes[0], DROP_OFF_RADIUS, DROP_OFF)
    for index in np.flatnonzero(retrievers.lying):
        colour = PARTICLE if retrievers.reachable[index] else OUT_OF_REACH
        draw_disc(draw, view, retrievers.particles[index], 0.55 * roadmap.radius, colour)
    for position, state in zip(positions, retrievers.states, strict=False):
        if state == "homing":
            draw_disc(draw, view, position, 1.35 * roadmap.radius, PARTICLE)


def draw_task(draw: ImageDraw, view: Viewport, simulation: Simulation, world: int, overlays: set[str]) -> None:
    """What the task paints under the bodies; by default, the fields of walkers that run `behaviour`."""
    if hasattr(simulation.task, "draw"):
        simulation.task.draw(draw, view, world, overlays)
    elif isinstance(crowd := simulation.walker_controller, Behaviour):
        draw_fields(draw, view, simulation.walkers, crowd.planner.model, world, overlays)


def has_overlay(simulation: Simulation, overlay: str) -> bool:
    hook = "states" if overlay == "state" else "draw"
    return hasattr(simulation.task, hook) or isinstance(simulation.walker_controller, Behaviour)


def body_states(simulation: Simulation, world: int) -> list[str]:
    return getattr(simulation.task, "states", simulation.task.walker_states)()[world].tolist()
