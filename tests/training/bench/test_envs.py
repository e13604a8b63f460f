import gymnasium
import pytest

from navgym_training.bench import envs
from tests.envs.scenes import sensed


@pytest.mark.parametrize("case", range(3))
def test_the_plain_loop_does_the_envs_work(case):
    env, actions = gymnasium.make("navgym/Obstacles-v0"), envs.drifting_actions(2000)
    env.reset(options={"case": case})
    simulation = env.unwrapped.simulation
    loop = envs.PlainLoop(simulation.pool.cases[0])
    envs.play_env(env, actions[:3])
    loop.play(actions[:3].tolist())
    assert loop.distances == pytest.approx(sensed(simulation)[0, 0, 0].tolist(), abs=1e-3)
    assert loop.play(actions.tolist()) == 3 + envs.play_env(env, actions[3:])


def test_it_holds_four_figures_to_goals(monkeypatch):
    for name, value in {"WORLDS": 8, "LEVELS": 1, "SCENES": 1, "ROUNDS": 1, "SETTLING_STEPS": 1}.items():
        monkeypatch.setattr(envs, name, value)
    figures = envs.measure(None)
    assert [figure.at_least for figure in figures if figure.at_least] == [0.7, 100, 0.5, 0.5]
    assert all(figure.value > 0 for figure in figures)
