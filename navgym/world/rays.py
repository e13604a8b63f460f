"""How far a point travels before it meets a shape. Each function keeps the precision of its arguments."""

import math

import numpy as np

from navgym.compiled import inline_kernel

MISS = np.float32(1e9)
ZERO = np.float32(0)
GRAZE = np.float32(1e-6)  # a heading this near to parallel does not run into a face
SEAM = np.float32(2e-5)  # faces overlap by this many metres, so that no ray slips between two


@inline_kernel
def distance_to_box(along: float, off: float, forward: float, inward: float, length: float, depth: float) -> float:
    """To the box [0, length] x [0, depth] before a face, from (along, off), for a heading that leads into the face.

    `forward` and `inward` are the heading's parts along the face and against its normal.
    """
    per_inward = np.float32(1) / max(inward, GRAZE)
    per_forward = np.float32(1) / (forward if abs(forward) > GRAZE else GRAZE)
    to_start, to_end = (-SEAM - along) * per_forward, (length + SEAM - along) * per_forward
    enter = max(max((off - depth) * per_inward, min(to_start, to_end)), ZERO)
    leave = min((off + SEAM) * per_inward, max(to_start, to_end))
    return enter if (inward > GRAZE) & (enter <= leave) else MISS  # type: ignore[return-value]


@inline_kernel
def distance_to_circle(x: float, y: float, radius: float, dx: float, dy: float) -> float:
    """To the circle about (x, y), from the origin along a unit heading. From inside, only the way in is blocked."""
    ahead, aside = x * dx + y * dy, x * dy - y * dx
    chord = radius * radius - aside * aside
    distance = max(ahead - math.sqrt(max(chord, ZERO)), ZERO)
    return distance if (chord > ZERO) & (ahead > GRAZE) else MISS  # type: ignore[return-value]


@inline_kernel
def in_wedge(x: float, y: float, before_x: float, before_y: float, after_x: float, after_y: float) -> bool:
    """Whether the offset (x, y) from a corner lies beyond both of the faces that meet there."""
    return (x * before_x + y * before_y >= -SEAM) & (x * after_x + y * after_y <= SEAM)
