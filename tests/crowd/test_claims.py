"""What the literature says about the methods, on agents that head straight for their goals without noise."""

import numpy as np
import pytest

from navgym.crowd import Crowd


def walk(starts, goals, method, steps, **options):
    """The (steps, agents) positions and velocities, as complex numbers."""
    goals = np.array(goals, float)

    def towards_goals(positions):
        return (goals - positions) / np.maximum(np.linalg.norm(goals - positions, axis=1, keepdims=True), 1)

    crowd = Crowd(starts, dt=0.1, method=method, velocities=towards_goals(starts), **options)
    states = []
    for _ in range(steps):
        crowd.step(towards_goals(crowd.positions))
        states.append((crowd.positions, crowd.velocities))
    return np.array(states).view(complex)[..., 0].swapaxes(0, 1)


def sideways_reversals(method, offset):
    starts = [(-3, offset), (3, 0)]
    swerves = np.diff(walk(starts, [(3, offset), (-3, 0)], method, 30)[1][:, 0].imag)
    swerves = swerves[np.abs(swerves) > 0.03]
    return np.sum(swerves[1:] * swerves[:-1] < 0)


@pytest.mark.parametrize("offset", [0.05, 0.1, -0.2])
def test_vo_oscillates_where_rvo_does_not(offset):
    assert sideways_reversals("vo", offset) >= 8
    assert sideways_reversals("rvo", offset) <= 1


def side_switches(method):
    """How often two agents that are closing on a near miss change the side on which they would pass."""
    switches = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        starts = 5 * np.exp(2j * np.pi * (np.arange(12) + rng.uniform(-0.3, 0.3, 12)) / 12)
        starts = np.c_[starts.real, starts.imag]
        position, velocity = walk(starts, -starts, method, 150)
        offset, closing = position[:, None] - position[:, :, None], velocity[:, :, None] - velocity[:, None]
        approach = offset.conj() * closing
        meeting = (approach.real > 0.1 * np.abs(offset)) & (np.abs(approach.imag) < np.abs(closing))
        switches += np.sum(meeting[1:] & meeting[:-1] & (approach.imag[1:] * approach.imag[:-1] < 0)) // 2
    return switches


def test_hrvo_and_orca_switch_passing_side_less_than_rvo():
    dances = side_switches("rvo")
    assert side_switches("hrvo") < 0.7 * dances
    assert side_switches("orca") < 0.7 * dances


@pytest.mark.parametrize("method", ["rvo", "hrvo", "orca"])
@pytest.mark.parametrize("first", [0, 1])
def test_the_agent_with_priority_deviates_less(method, first):
    priority = [4, 1] if first == 0 else [1, 4]
    position = walk([(-4, 0.05), (4, -0.05)], [(4, 0.05), (-4, -0.05)], method, 120, priority=priority)[0]
    deviation = np.abs(position.imag - [0.05, -0.05]).max(axis=0)
    assert deviation[first] < 0.6 * deviation[1 - first]
    assert np.abs(position[:, 0] - position[:, 1]).min() > 0.59
