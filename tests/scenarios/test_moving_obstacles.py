import numpy as np
import pytest

from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.simulation import Simulation


@pytest.mark.parametrize(
    ("difficulty", "counts", "speeds"),
    [(1, (5, 14), (0.5, 0.9)), (2, (15, 19), (1.0, 1.4)), (3, (20, 24), (1.4, 1.95))],
)
def test_the_cylinders_follow_the_protocol(difficulty, counts, speeds):
    scenario = make_scenario("moving-obstacles", difficulty=difficulty)
    simulation, first, places = Simulation(CasePool(scenario.cases("validation", [0])), 1), np.zeros(1, int), []
    simulation.reset(first, first)
    assert simulation.bodies.position[0, 0].tolist() == [11, 0] and np.cos(simulation.bodies.heading[0, 0]) == -1
    for _ in range(200):
        simulation.step(np.zeros((1, 2)))
        places.append(simulation.bodies.position[0, 1:] @ [1, 1j])
    steps = np.diff(places, axis=0)
    usual = np.median(np.abs(steps), axis=0) / scenario.dt
    assert counts[0] <= len(usual) <= counts[1] and speeds[0] - 0.01 <= usual.min() and usual.max() <= speeds[1] + 0.01
    assert np.abs([np.real(places), np.imag(places)]).max() <= 9.5 and (simulation.bodies.radius[0, 1:] == 0.5).all()
    assert np.abs(np.angle(steps[30] / steps[0])).max() > 0.1
