"""Traces all round one place, and the posts that stand in for what stopped them."""

import cmath
import math

import numpy as np

from navgym_agents.pilot.trace.tracing import Stance, Trace, Tracer

HEADINGS = tuple(cmath.rect(1.0, math.tau * heading / 32) for heading in range(32))
# Where on its front a body may have touched, most nearly ahead first.
TOUCHES = np.exp(1j * np.radians([0, *(side * angle for angle in range(10, 90, 10) for side in (1, -1))]))
LEDGE_ROOM = 0.3  # of the radius, which the centre keeps from a drop
TIE = 1e-6  # of the radius


class Survey:
    """With a small budget, it takes several calls."""

    def __init__(self, place: complex, height: float, way: complex) -> None:
        self.place, self.height, self.way = place, height, way
        self.traces: list[Trace] = []
        self.stance: Stance | None = None
        self.calls = 0

    def go_on(self, tracer: Tracer, reach: float) -> bool:
        """Returns whether it is complete."""
        self.calls += 1
        stance = tracer.stance(self.place, self.height, self.way)
        while not tracer.queries.is_starved and len(self.traces) < len(HEADINGS):
            trace = tracer.trace(stance, self.way * HEADINGS[len(self.traces)], reach)
            if not tracer.queries.is_starved:
                self.traces.append(trace)
        self.stance = stance
        return len(self.traces) == len(HEADINGS)

    def posts(self, radius: float) -> np.ndarray:
        """A trace does not say where the body touched. So each post is put where the other traces least rule it out."""
        ways = np.array([trace.way for trace in self.traces])
        lengths = np.array([max(trace.distance - LEDGE_ROOM * radius * trace.is_drop, 0.0) for trace in self.traces])
        blocked = np.flatnonzero([trace.is_blocked for trace in self.traces])
        tried = ways[blocked, None] * (lengths[blocked, None] + radius * TOUCHES)
        offsets = tried[:, :, None] * ways.conj()
        room = np.minimum(np.abs(offsets - np.clip(offsets.real, 0.0, lengths)).min(axis=2), radius)
        best = (room >= room.max(axis=1, keepdims=True, initial=0.0) - TIE * radius).argmax(axis=1)
        return self.place + tried[np.arange(len(blocked)), best]
