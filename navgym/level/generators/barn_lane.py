"""Cluttered lanes, grown by a cellular automaton after the method of BARN (Perille, Truong, Xiao, Stone 2020)."""

import numpy as np
import shapely

from navgym.level.level import Level

BOUNDS = (-6.0, -1.0, 1.5, 15.0)
LANE_LEFT = -4.5
CELL = 0.15
FIELD_CELLS = 30
APPROACH_ROWS = 34  # the empty stretch that holds the start


def clutter(rng: np.random.Generator) -> Level:
    """A 4.5 m lane of thin cylinders between (-2.25, 3) and (-2.25, 13). Some cannot be passed: check before use."""
    field = rng.random((FIELD_CELLS, FIELD_CELLS)) < rng.uniform(0.15, 0.30)
    field[:, [0, -1]] = True
    for _ in range(rng.integers(2, 5)):
        neighbours = _filled_neighbours(field)
        field = (neighbours >= 5) | (field & (neighbours > 1))
    lane = np.vstack([np.zeros((APPROACH_ROWS, FIELD_CELLS), bool), field])
    lane[0] = lane[:, 0] = lane[:, -1] = True
    around = np.pad(lane, 1)
    buried = around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:]
    row, column = np.nonzero(lane & ~buried)
    pillars = np.column_stack([LANE_LEFT + (column + 0.5) * CELL, (row + 0.5) * CELL, np.full(len(row), CELL / 2)])
    return Level(shapely.box(*BOUNDS), pillars=pillars, name="clutter")


def _filled_neighbours(field: np.ndarray) -> np.ndarray:
    """Of each cell's eight. Beyond the lane's sides all is filled, and beyond its ends all is empty."""
    padded = np.zeros((FIELD_CELLS + 2, FIELD_CELLS + 2), int)
    padded[1:-1, 1:-1] = field
    padded[:, [0, -1]] = 1
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:] - field
