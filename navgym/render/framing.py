"""Which part of the world a picture of an episode shows."""

import numpy as np

from navgym.render.level import Viewport
from navgym.sim.simulation import Simulation

WHOLE_LEVEL = 32.0  # metres; a larger level is framed around the action
LEAST_EXTENT = 8.0  # metres
MARGIN = 0.02  # of a whole level's longer side
ELBOW_ROOM = 0.12  # of the action's longer side
NARROWEST = 0.25  # a picture's shorter side over its longer


def action_bounds(simulation: Simulation, world: int) -> np.ndarray:
    """[[left, bottom], [right, top]] around the level, or around the bodies and their routes."""
    case, bodies = simulation.pool.cases[simulation.case[world]], simulation.bodies
    present = np.flatnonzero(bodies.present[world])
    if case.level is not None:
        corners = np.reshape(case.level.bounds.bounds, (2, 2))
        extent = np.ptp(corners, axis=0).max()
        if extent <= WHOLE_LEVEL or not simulation.scenario.ends_at_goal:
            return corners + np.array([[-MARGIN], [MARGIN]]) * extent
        present = present[present < simulation.pool.robots]
    routes = [simulation.guidance.route(world, int(body)) for body in present if body < simulation.pool.robots]
    points = np.concatenate([case.starts, case.goals, bodies.position[world, present], *routes])
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    half = max(np.ptp(points, axis=0).max(), LEAST_EXTENT) * (0.5 + ELBOW_ROOM)
    return np.array([middle - half, middle + half])


def picture_shape(bounds: np.ndarray, size: int) -> tuple[int, int]:
    """A width and a height that suit the bounds. Both are even, as video encoders want."""
    extent = bounds[1] - bounds[0]
    width, height = (2 * np.round(np.maximum(extent / extent.max(), NARROWEST) * size / 2)).astype(int).tolist()
    return width, height


def fitted_view(bounds: np.ndarray, shape: tuple[int, int]) -> Viewport:
    """The view of that shape that just holds the bounds."""
    half = ((bounds[1] - bounds[0]) / shape).max() * np.array(shape) / 2
    middle = bounds.mean(axis=0)
    return Viewport([*(middle - half), *(middle + half)], max(shape))
