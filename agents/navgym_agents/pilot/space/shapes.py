"""A pymunk body's motion and a shape's outline, as rows that kernels can read."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pymunk

from navgym.errors import NavgymError

STATIC, DYNAMIC = pymunk.Body.STATIC, pymunk.Body.DYNAMIC
EVERYTHING = pymunk.ShapeFilter()

# Of the origin of a body's frame, in the space's units.
MOTION = np.dtype([("origin", "c16"), ("velocity", "c16"), ("angle", "f8"), ("spin", "f8")])
# A circle, segment or convex polygon: corners[first:end] in its body's frame, grown by `radius`, and its bounding box.
OUTLINE = np.dtype(
    MOTION.descr + [(name, "f8") for name in ("radius", "first", "end", "body_type", "left", "bottom", "right", "top")]
)
# What decides whether two shapes collide. A sensor has no categories.
CONTACT = np.dtype([(name, "u8") for name in ("body", "group", "categories", "mask")])
NO_CONTACT = (0, 0, 0)


def motion_of(body: pymunk.Body) -> tuple[float, ...]:
    spin = body.angular_velocity
    x, y = body.position
    vx, vy = body.velocity_at_local_point((0, 0)) if spin else body.velocity
    return x, y, vx, vy, body.angle, spin


def contact_of(shape: pymunk.Shape) -> tuple[int, ...]:
    return id(shape.body), *(NO_CONTACT if shape.sensor else shape.filter)


def joint_contact(body: pymunk.Body) -> tuple[int, ...]:
    """One contact that collides with all that any of the body's shapes does."""
    group, categories, mask = NO_CONTACT
    solid = [shape.filter for shape in body.shapes if not shape.sensor and shape.space is not None]
    for number, own in enumerate(solid):
        group = own.group if not number or own.group == group else 0
        categories |= own.categories
        mask |= own.mask
    return id(body), group, categories, mask


def contacts_of_bot(bot: pymunk.Body) -> list[int]:
    """A row for each solid shape, and one that touches nothing for each body that a joint lets the bot pass through."""
    rows = [number for shape in bot.shapes if not shape.sensor for number in (id(bot), *shape.filter)]
    rows = rows or [id(bot), *EVERYTHING]
    for joint in bot.constraints or ():
        if not joint.collide_bodies and bot.space is not None and joint in bot.space.constraints:
            rows += (id(joint.a if joint.b is bot else joint.b), *NO_CONTACT)
    return rows


def collides(contact: Sequence[int], filters: Iterable[pymunk.ShapeFilter]) -> bool:
    """Whether a shape with this contact stops a body whose shapes have these filters."""
    _, group, categories, mask = contact
    return any(
        not (own.group and own.group == group) and own.categories & mask and own.mask & categories for own in filters
    )


def filters_of(bot: pymunk.Body) -> frozenset[pymunk.ShapeFilter]:
    return frozenset([shape.filter for shape in bot.shapes if not shape.sensor] or [EVERYTHING])


def corners_of(shape: Any) -> Sequence[pymunk.Vec2d]:
    """In its body's frame, counter-clockwise."""
    if isinstance(shape, pymunk.Circle):
        return (shape.offset,)
    return (shape.a, shape.b) if isinstance(shape, pymunk.Segment) else shape.get_vertices()


def enclosing_radius(body: pymunk.Body) -> float:
    """Of the disc about the body's position that holds its solid shapes."""
    solid: Any = [shape for shape in body.shapes if not shape.sensor] or body.shapes
    if not solid:
        raise NavgymError("The body has no shape to take its size from; attach one first, or pass radius=.")
    return max(corner.length + shape.radius for shape in solid for corner in corners_of(shape))
