"""Steering behaviours. Each gives an (n, 2) vector per vehicle, which is zero where it has nothing to ask."""

import dataclasses
import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from navgym.behaviour.pathway import Pathway
from navgym.crowd.avoid import Avoidance, avoid
from navgym.crowd.checks import as_vectors
from navgym.crowd.neighbors import FOUND, build_grid
from navgym.errors import require_positive
from navgym.geometry import directions, lengths, truncated
from navgym_agents.steering.kernels import Neighborhood, Nodes, ObstacleQuery, divert, dodge, repel
from navgym_agents.steering.nodes import corner_nodes, given_nodes
from navgym_agents.steering.vehicle import Vehicles, VehicleWorlds

MAX_NEIGHBORS = 32
TIE_BREAK = 1e-4  # far too little to outweigh any collision within the horizon
ONWARDS = 2.0  # ties go to the velocity nearest this multiple of the intended one, so a swerve beats braking
RVO = Avoidance(method="rvo", horizon=2.0, wall_horizon=0.5, margin=0.05, wall_margin=0.03, samples=32)


def seek(vehicles: Vehicles, target: ArrayLike) -> np.ndarray:
    """Top speed towards the target, less the present velocity."""
    offset = as_vectors("target", target, len(vehicles)) - vehicles.position
    return directions(offset) * vehicles.max_speed[:, None] - vehicles.velocity


def arrive(vehicles: Vehicles, target: ArrayLike, slowing_distance: float = 1.0) -> np.ndarray:
    """Seek, with a speed that falls to zero over the last `slowing_distance` metres."""
    require_positive("slowing_distance", slowing_distance)
    offset = as_vectors("target", target, len(vehicles)) - vehicles.position
    return truncated(offset * (vehicles.max_speed / slowing_distance)[:, None], vehicles.max_speed) - vehicles.velocity


def follow_path(vehicles: Vehicles, path: ArrayLike, width: float = 1.0, lookahead: float = 1.0) -> np.ndarray:
    """Seek a point further along the path, unless in `lookahead` seconds the vehicle will be on it and well on its way.

    Within `lookahead` seconds of the path's end it arrives there.
    """
    require_positive("width", width, or_zero=True)
    require_positive("lookahead", lookahead)
    way, stride = Pathway(path), vehicles.max_speed * lookahead
    future = vehicles.position + vehicles.velocity * lookahead
    now, then = way.locate(vehicles.position), way.locate(future)
    on_course = (lengths(future - way.at(then)) <= width / 2) & (then - now >= 0.9 * stride)
    steering = np.where(on_course[:, None], 0.0, seek(vehicles, way.at(now + stride)))
    stopping = truncated((way.points[-1] - vehicles.position) / lookahead, vehicles.max_speed) - vehicles.velocity
    return np.where((now + stride >= way.length)[:, None], stopping, steering)


def separate(vehicles: Vehicles, distance: float = 1.0, field_of_view: float = 270.0) -> np.ndarray:
    """Away from each neighbour by 1 / its distance. Only those within `distance` and the view (degrees) count."""
    require_positive("distance", distance)
    require_positive("field_of_view", field_of_view)
    scene = vehicles.scene
    neighborhood = _neighborhood(scene, distance)
    repel(neighborhood, scene.spread(vehicles.forward), math.cos(math.radians(min(field_of_view, 360) / 2)) - 1e-12)
    return scene.rows(neighborhood.steering)


def avoid_nearest(vehicles: Vehicles, horizon: float = 2.0, margin: float = 0.05, distance: float = 5.0) -> np.ndarray:
    """Sideways at top speed, away from the site of the first collision that present velocities lead to."""
    require_positive("horizon", horizon)
    require_positive("margin", margin, or_zero=True)
    require_positive("distance", distance)
    scene = vehicles.scene
    neighborhood = _neighborhood(scene, distance)
    dodge(neighborhood, scene.spread(vehicles.forward), float(horizon), 2.0 * margin)
    return scene.rows(neighborhood.steering)


def avoid_rvo(vehicles: Vehicles, settings: Avoidance = RVO, intended: ArrayLike | None = None) -> np.ndarray:
    """RVO's velocity less the present one, with only the time to collision penalised.

    It is zero where the `intended` velocity, by default the present one, is free. Otherwise many velocities are
    equally good, and the tie goes to one that keeps going that way.
    """
    scene, (check, search) = vehicles.scene, _without_preference(settings)
    tried = vehicles.velocity if intended is None else as_vectors("intended", intended, len(vehicles))
    tried = scene.spread(truncated(tried, vehicles.max_speed))
    miss = np.abs(avoid(scene.agents, tried, scene.deciding, scene.barriers, check) - tried)
    blocked = scene.deciding & (miss[..., 0] + miss[..., 1] > 1e-9)
    if not blocked.any():
        return np.zeros((len(vehicles), 2))
    chosen = avoid(scene.agents, ONWARDS * tried, blocked, scene.barriers, search)
    # A vehicle that must hold its velocity still has something to ask.
    return scene.rows((chosen - scene.agents.velocity + 1e-12) * blocked[..., None])


def avoid_obstacles(
    vehicles: Vehicles,
    target: ArrayLike,
    safe_distance: float = 1.5,
    nodes: ArrayLike | Nodes | None = None,
    margin: float = 0.15,
) -> np.ndarray:
    """Keep a rectangle of the vehicle's width free for `safe_distance` metres, both ahead and towards the target.

    When it is blocked, seek the target if that way is free, and else the nearest visible node in the general
    direction. `nodes` are a roadmap's; by default they lie `margin` clear of the level's corners and pillars.
    """
    require_positive("safe_distance", safe_distance, or_zero=True)
    require_positive("margin", margin, or_zero=True)
    scene = vehicles.scene
    if not isinstance(nodes, Nodes):
        nodes = corner_nodes(scene.barriers) if nodes is None else given_nodes(nodes)
    forward, targets = scene.spread(vehicles.forward), scene.spread(as_vectors("target", target, len(vehicles)))
    query = ObstacleQuery(scene.barriers, nodes, forward, targets, float(safe_distance), float(margin))
    steering = np.zeros(scene.agents.position.shape)
    divert(scene.agents, scene.deciding, query, steering)
    return scene.rows(steering)


@lru_cache(maxsize=16)
def _without_preference(settings: Avoidance) -> tuple[Avoidance, Avoidance]:
    """Settings that only check a velocity, and those that search for another."""
    search = dataclasses.replace(settings, method="rvo", preference_weight=TIE_BREAK)
    return dataclasses.replace(search, samples=1), search


def _neighborhood(scene: VehicleWorlds, distance: float) -> Neighborhood:
    agents = scene.agents
    grid = build_grid(agents.position, agents.visible, float(distance), MAX_NEIGHBORS)
    return Neighborhood(agents, scene.deciding, grid, np.empty(MAX_NEIGHBORS, FOUND), np.zeros(agents.position.shape))
