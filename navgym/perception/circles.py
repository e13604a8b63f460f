"""Fitting a circle of a known radius to returns. That finds the centre of a body that is partly hidden."""

from typing import NamedTuple

from navgym.compiled import lean_kernel
from navgym.geometry import length, scaled, unit
from navgym.perception.sweep import REACH, Returns

STEPS, FITTED_RETURNS, LEAST_RETURNS = 4, 16, 3
GUESS_WEIGHT = 0.02  # where a return has 1
ROUNDNESS = 0.008  # metres by which returns may lie off the circle, besides half their noise


class Circle(NamedTuple):
    centre: complex
    fits: bool
    arc: float  # metres between the first and the last return on it


@lean_kernel
def fit_circle(returns: Returns, first: int, end: int, guess: complex, radius: float, gate: float) -> Circle:
    """By Gauss-Newton steps. What the returns leave open stays as guessed.

    Returns more than `gate` metres off the circle belong to something else. The gate narrows as the fit settles.
    """
    centre, misfit, count, start, last = guess, 0.0, 0, 0j, 0j
    for step in range(STEPS):
        pull, misfit, count = scaled(guess - centre, GUESS_WEIGHT), 0.0, 0
        xx, xy, yy = GUESS_WEIGHT, 0.0, GUESS_WEIGHT
        for beam in range(first, end, max((end - first) // FITTED_RETURNS, 1)):
            place = returns.places[beam % len(returns.ranges)]
            normal, error = unit(place - centre), length(place - centre) - radius
            if returns.ranges[beam % len(returns.ranges)] < REACH and abs(error) < gate / (1 + step):
                pull += scaled(normal, error)
                xx += normal.real**2
                xy += normal.real * normal.imag
                yy += normal.imag**2
                misfit += error**2
                start, last = start if count else place, place
                count += 1
        move = complex(yy * pull.real - xy * pull.imag, xx * pull.imag - xy * pull.real)
        centre += scaled(move, 1 / (xx * yy - xy * xy))
    fits = count >= LEAST_RETURNS and misfit < count * (ROUNDNESS + returns.sweep.noise / 2) ** 2
    return Circle(centre, fits, length(last - start))
