import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from navgym import NavgymError, compiled
from navgym.envs.vector import NavVectorEnv

AHEAD = np.tile([1.0, 0.0], (4, 1))
DISTANCE = -9  # in an observation


def empty_crossing(**options):
    """Walking ahead arrives on step 31."""
    env = gymnasium.make_vec("navgym/CircleCrossing-v0", num_envs=4, levels=8, walkers=0, **options)
    return env, env.reset(seed=0)[0]


def test_next_step_mode_spends_a_step_on_the_reset():
    env, first = empty_crossing()
    assert env.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
    *_, (last, reward, terminated, truncated, info) = (env.step(AHEAD) for _ in range(31))
    assert terminated.all() and not truncated.any() and info["is_success"].all() and info["_is_success"].all()
    assert reward == pytest.approx(1.5)
    assert (last[:, DISTANCE] < 0.25).all()
    observation, reward, terminated, truncated, info = env.step(AHEAD)
    assert (observation == first).all()
    assert not (reward.any() or terminated.any() or truncated.any() or info)


def test_same_step_mode_keeps_the_final_observation_in_the_info():
    env, first = empty_crossing(autoreset_mode=AutoresetMode.SAME_STEP)
    *_, (observation, _, terminated, _, info) = (env.step(AHEAD) for _ in range(31))
    assert terminated.all() and (observation == first).all()
    assert (np.stack(info["final_obs"])[:, DISTANCE] < 0.25).all()
    assert list(info["final_info"]["outcome"]) == ["success"] * 4
    assert (env.step(AHEAD)[0][:, DISTANCE] < first[:, DISTANCE]).all()


def test_max_episode_steps_truncates():
    env, _ = empty_crossing(max_episode_steps=3)
    assert [env.step(AHEAD)[3].all() for _ in range(8)] == [False, False, True, False] * 2


def rollout(worlds, seed, steps=12):
    env = gymnasium.make_vec("navgym/Obstacles-v0", num_envs=worlds, levels=8, time_limit=0.5, noise=0.01)
    rng, observations = np.random.default_rng(0), [env.reset(seed=seed)[0]]
    observations += [env.step(rng.uniform(-1, 1, (worlds, 2)))[0] for _ in range(steps)]
    assert all(env.observation_space.contains(observation) for observation in observations)
    assert not np.shares_memory(observations[-1], observations[-2])
    return np.array(observations)


def test_results_depend_on_the_seed_and_not_on_the_threads():
    with compiled.limit_threads(1):
        alone = rollout(6200, seed=1, steps=7)
    with compiled.limit_threads(3):
        assert (rollout(6200, seed=1, steps=7) == alone).all()
    assert (rollout(8, seed=1) != rollout(8, seed=2)).any()


def test_gymnasiums_statistics_wrapper_counts_episodes():
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(empty_crossing()[0])
    env.reset(seed=0)
    lengths = [info["episode"]["l"] for *_, info in (env.step(AHEAD) for _ in range(64)) if "episode" in info]
    assert np.array(lengths).tolist() == [[31] * 4] * 2


def test_many_robots_and_pictures():
    env = gymnasium.make_vec("navgym/Swap-v0", num_envs=4, levels=2, agents=3, render_mode="rgb_array")
    env.reset(seed=0)
    assert env.step(AHEAD)[0].shape == (4, 75)
    assert env.render()[0].shape[2] == 3


def test_bad_actions_name_the_fault():
    env, _ = empty_crossing()
    with pytest.raises(NavgymError, match=r"shape \(4, 2\), not \(2,\)"):
        env.step([0, 0])
    with pytest.raises(NavgymError, match="action 2 is"):
        env.step(AHEAD * [[1], [1], [np.nan], [1]])


@pytest.mark.parametrize(
    "options",
    [
        {"num_envs": 0},
        {"num_envs": 2.5},
        {"levels": 0},
        {"levels": 1.5},
        {"autoreset_mode": "Sometimes"},
        {"autoreset_mode": AutoresetMode.DISABLED},
        {"pool_seed": -1},
    ],
    ids=str,
)
def test_bad_settings_are_refused(options):
    with pytest.raises(NavgymError, match=next(iter(options))):
        NavVectorEnv("obstacles", **options)
