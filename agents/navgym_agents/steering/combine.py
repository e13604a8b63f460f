"""Making one force of several. Each part is a (weight, steering) pair."""

import numpy as np

from navgym.errors import NavgymError

Part = tuple[float | np.ndarray, np.ndarray]


def by_priority(*parts: Part) -> np.ndarray:
    """For each vehicle, the first weighted part that is not zero."""
    *urgent, force = _weighted(parts)
    for part in reversed(urgent):
        force = np.where(((part[:, 0] != 0) | (part[:, 1] != 0))[:, None], part, force)
    return force


def by_weights(*parts: Part) -> np.ndarray:
    """The sum of the weighted parts."""
    first, *others = _weighted(parts)
    return sum(others, first)


def _weighted(parts: tuple[Part, ...]) -> list[np.ndarray]:
    if not parts or not all(isinstance(part, tuple) and len(part) == 2 for part in parts):
        raise NavgymError(
            "Combine one or more (weight, steering) pairs, as in by_weights((2.0, seek(vehicles, goal)))."
        )
    return [np.reshape(weight, (-1, 1)) * np.asarray(steering, dtype=float) for weight, steering in parts]
