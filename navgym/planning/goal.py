"""Deciding that a bot is at its goal."""

from navgym.compiled import lean_kernel

TOLERANCE = 0.25  # of the radius, unless the user gives one
SLACK = 1.5  # times the tolerance


@lean_kernel
def is_at_goal(tolerance: float, remaining: float, was_there: bool) -> bool:
    """A bot that was there may be a little further off, so that a nudge or noisy odometry does not start it again."""
    return remaining <= tolerance * (SLACK if was_there else 1.0)
