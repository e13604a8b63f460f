import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose

from navgym import Controller, NavgymError
from navgym.behaviour import Behaviour, Bots, CrowdModel, State
from navgym.behaviour.fields import Fields
from navgym.loading import make_controller
from navgym.render.overlays import body_states
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym.world.fan import Fan
from navgym.world.observation import observation_size
from navgym_agents.policy.file import write_policy
from navgym_agents.policy.networks import Mlp
from navgym_agents.policy.policy import Policy

WALKING, RUNNING, CONGESTING = State
THIN, DENSE = 0.5, 2.5
STALLED, STROLLING, FAST = 0.1, 1.0, 2.0


@pytest.mark.parametrize(
    ("state", "density", "by_flow"),
    [
        (WALKING, THIN, (WALKING, WALKING, RUNNING)),
        (WALKING, DENSE, (CONGESTING, WALKING, WALKING)),
        (RUNNING, THIN, (CONGESTING, WALKING, RUNNING)),
        (RUNNING, DENSE, (CONGESTING, CONGESTING, CONGESTING)),
        (CONGESTING, THIN, (CONGESTING, WALKING, RUNNING)),
        (CONGESTING, DENSE, (CONGESTING, CONGESTING, CONGESTING)),
    ],
)
def test_the_six_transitions_and_nothing_else(state, density, by_flow):
    assert tuple(CrowdModel().next_state(state, density, [STALLED, STROLLING, FAST])) == by_flow


def test_top_speed_goes_from_free_to_the_flow():
    model = CrowdModel(low_density=1, high_density=3, creep_speed=0.2)
    assert_allclose(model.top_speed(1.4, [0, 1, 2, 3, 9], 0.4), [1.4, 1.4, 0.9, 0.4, 0.4])
    assert_allclose(model.top_speed(1.4, 9, [-1, 3]), [0.2, 1.4])


def test_fields_match_counting_by_hand():
    rng = np.random.default_rng(0)
    position, velocity, probes = (rng.uniform(-4, 4, count) + 1j * rng.uniform(-4, 4, count) for count in (90, 90, 400))
    world, probed = rng.integers(2, size=90), rng.integers(2, size=400)
    count, momentum = Fields(world, position, velocity, 1.3, 0.4).read(probed, probes)
    centres = (probes.real // 0.4 + 0.5 + 1j * (probes.imag // 0.4 + 0.5)) * 0.4
    near = (np.abs(centres[:, None] - position) <= 1.3) & (probed[:, None] == world)
    assert count.tolist() == near.sum(axis=1).tolist()
    assert_allclose(momentum, near @ velocity, atol=1e-12)


def speeds_over(bots, steps):
    speeds = []
    for _ in range(steps):
        bots.step()
        speeds.append(np.hypot(*bots.velocities.T))
    return np.array(speeds)


def test_someone_alone_keeps_their_own_pace_within_the_limits_of_the_state():
    bots = Bots([(0, 0), (0, 50), (0, 99)], [(99, 0), (99, 50), (99, 99)], Behaviour("straight"), max_speed=[1, 2, 4])
    speeds = speeds_over(bots, 10)
    assert bots.controller.states.tolist() == ["walking", "running", "running"]
    assert_allclose(speeds[0], [0.5, 0.7, 0.7])
    assert_allclose(speeds[-1], [1, 2, 3])


def test_a_packed_crowd_congests_and_then_frees_itself():
    block = 0.62 * np.stack(np.divmod(np.arange(36), 6), axis=1)
    bots = Bots(block, (block - block.mean(axis=0)) * 30)
    assert speeds_over(bots, 3)[:, 14].max() <= 0.6
    assert bots.controller.states[14] == "congesting"
    speeds_over(bots, 100)
    assert set(bots.controller.states) == {"walking"}


def test_planning_is_slower_than_steering(monkeypatch):
    bots, plans = Bots([(0, 0)], [(9, 0)], Behaviour(planning_interval=0.5)), []
    monkeypatch.setattr(bots.controller.planner, "_plan", lambda *_: plans.append(bots.time))
    speeds_over(bots, 11)
    assert_allclose(plans, [0, 0.5, 1])


def test_a_follower_keeps_the_time_gap():
    controller = Behaviour("straight", time_gap=1.0, low_density=2)
    bots = Bots([(0, 0), (3, 0)], [(1e3, 0), (1e3, 0)], controller, max_speed=[1.4, 0.8])
    speeds_over(bots, 150)
    assert np.ptp(bots.positions[:, 0]) == pytest.approx(0.6 + 0.8, abs=0.03)


def test_the_local_avoidance_sees_the_planned_limit_and_the_body_keeps_its_own():
    seen = []

    class Spy(Controller):
        def act(self, team):
            seen.append(team.max_speed[0])
            return np.array([[1.0, 0.0]])

    bots = Bots([(0, 0)], [(99, 0)], Behaviour(Spy(), running_speed=2), max_speed=5)
    assert speeds_over(bots, 10)[-1] == pytest.approx(2)
    assert set(seen) == {2} and bots._team.max_speed[0] == 5


def test_a_policy_file_can_be_the_local_avoidance(tmp_path):
    size, path = observation_size(Fan()), tmp_path / "ahead.safetensors"
    layer = np.zeros((2, size), np.float32), np.array([0.5, 0], np.float32)
    body = {"drive": "holonomic", "radius": 0.3, "speed": 1.0, "dt": 0.1}
    write_policy(Policy(Mlp([layer]), np.zeros(size, np.float32), np.ones(size, np.float32), Fan(), body), path)
    bots = Bots([(0, 0)], [(0, 9)], f"behaviour:avoid={path}", max_speed=1.2)
    speeds_over(bots, 5)
    assert_allclose(bots.velocities, [(0, 0.6)], atol=1e-6)

    env = gymnasium.make("navgym/CircleCrossing-v0", walker_controller=str(path))
    env.reset(seed=0)
    env.step(np.zeros(2))
    assert_allclose(np.hypot(*env.unwrapped.simulation.walkers.velocity.T), 0.5, atol=1e-6)


@pytest.mark.parametrize("drive", ["holonomic", "differential"])
def test_it_drives_robots_and_walkers_in_any_scenario(drive):
    scenario = make_scenario("obstacles", walkers=4, walker_controller="behaviour", guide="navmesh", drive=drive)
    states = set()
    controller = make_controller("behaviour:avoid=orca,options.margin=0.1")
    pool = CasePool(scenario.cases("validation", range(3)))
    episodes = play(pool, controller, "batched", lambda simulation: states.update(body_states(simulation, 0)))
    assert controller.local.margin == 0.1 and episodes.success > 0.6
    assert "walking" in states


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("low_density=5", "below high_density"),
        ("cell=0.001", "times cell"),
        ("avod=orca", "Unknown"),
        ("avoid=x", "'x'"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(NavgymError, match=words):
        make_controller(f"behaviour:{options}")
