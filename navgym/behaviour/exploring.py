"""Exploring a roadmap, with its edge weights as the only shared memory (Bayazit, Lien and Amato 2002)."""

import heapq

import numpy as np

from navgym.behaviour.roadmap import Roadmap
from navgym.errors import NavgymError, require_positive

BIAS = 6.0  # 2 serves at first, but as all weights grow it fades to a random walk
MOST_BIAS = 50


class Trails:
    """The weights of a roadmap's edges. An edge's chance is in proportion to 1 / weight ** bias; 0 is a random walk."""

    def __init__(self, roadmap: Roadmap, rng: np.random.Generator, bias: float = BIAS) -> None:
        check_bias(bias)
        self.roadmap, self.rng, self.bias = roadmap, rng, bias
        self.weights = np.ones(len(roadmap.edges))

    def choose(self, node: int) -> tuple[int, int]:
        """Pick an edge at a node and add 1 to its weight. Returns the edge and the node that it leads to."""
        links = self.roadmap.links[node]
        weights = self.weights[[edge for edge, _ in links]]
        chances = np.cumsum((weights.min() / weights) ** self.bias)
        edge, other = links[int(np.searchsorted(chances, self.rng.random() * chances[-1]))]
        self.weights[edge] += 1
        return edge, other


def check_bias(bias: float) -> None:
    require_positive("bias", bias, or_zero=True)
    if bias > MOST_BIAS:
        raise NavgymError(f"bias can be at most {MOST_BIAS}, not {bias!r}.")


def cover_time(roadmap: Roadmap, agents: int = 8, bias: float = BIAS, seed: int = 0) -> float:
    """Seconds until every edge has been walked, by explorers that leave the first node at 1 m/s and never meet."""
    require_positive("agents", agents)
    trails, left = Trails(roadmap, np.random.default_rng(seed), bias), set(range(len(roadmap.edges)))
    time, arrivals = 0.0, [(0.0, -1, 0)] * agents
    while left:
        time, edge, node = heapq.heappop(arrivals)
        left.discard(edge)
        edge, node = trails.choose(node)
        heapq.heappush(arrivals, (time + float(roadmap.lengths[edge]), edge, node))
    return time
