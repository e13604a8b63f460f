import numpy as np
import pytest

from navgym.crowd.neighbors import FOUND, build_grid, nearest

LAYOUTS = {
    "few": lambda rng: rng.uniform(0, 8, (12, 2)),
    "even": lambda rng: rng.uniform(0, 25, (400, 2)),
    "sparse": lambda rng: rng.uniform(0, 400, (300, 2)),
    "line": lambda rng: rng.uniform(0, 90, (200, 2)) * [1, 0],
    "far_clusters": lambda rng: rng.normal(0, 4, (300, 2)) + rng.integers(0, 2, (300, 2)) * 1e6,
    "dense_core": lambda rng: rng.standard_cauchy((300, 2)),
    "one_spot": lambda rng: np.ones((60, 2)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("reach", "wanted"), [(5.0, 10), (0.7, 3), (np.inf, 7), (30.0, 100), (0.0, 4), (5.0, 0)])
def test_finds_what_a_full_sort_finds(layout, reach, wanted):
    rng = np.random.default_rng(0)
    position = np.stack([LAYOUTS[layout](rng) for _ in range(2)])
    visible = rng.random(position.shape[:2]) < 0.8
    grid, found = build_grid(position, visible, reach, wanted), np.empty(wanted, FOUND)
    for world in range(2):
        assert sorted(grid.members["body"][world]) == list(range(position.shape[1]))
        for body, (x, y) in enumerate(position[world]):
            squared = ((position[world] - (x, y)) ** 2).sum(axis=1)
            usable = visible[world] & (squared < reach**2) & (np.arange(len(squared)) != body)
            bodies = found["body"][: nearest(grid, world, x, y, body, found)]
            assert usable[bodies].all() and len(set(bodies)) == len(bodies)
            np.testing.assert_allclose(squared[bodies], np.sort(squared[usable])[:wanted])
