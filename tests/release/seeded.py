"""Seeded steps of each env. After a release: python -m tests.release.seeded > tests/release/COMMIT.json"""

import json

import gymnasium
import numpy as np
import shapely

import navgym

STEPS = 6


def seeded_steps(env_id):
    """Rewards and the last observation of a few seeded steps, in the single env and in the vector env."""
    rooms = navgym.Level(shapely.box(0, 0, 20, 10), [navgym.Region("wall", shapely.box(9, 0, 10, 8))])
    options = {"level": rooms} if env_id in ("navgym/Level-v0", "navgym/Retrieval-v0") else {}
    found = []
    for env in (gymnasium.make(env_id, **options), gymnasium.make_vec(env_id, num_envs=1, levels=1, **options)):
        env.reset(seed=3)
        actions = np.random.default_rng(0).uniform(-0.3, 0.6, (STEPS, *env.action_space.shape))
        steps = [env.step(action) for action in actions]
        found += [*np.ravel([step[1] for step in steps]), *np.ravel(steps[-1][0])]
    return [round(float(value), 5) for value in found]


if __name__ == "__main__":
    ids = [env_id for env_id in gymnasium.registry if env_id.startswith("navgym/")]
    print("{\n" + ",\n".join(f"{json.dumps(env_id)}: {json.dumps(seeded_steps(env_id))}" for env_id in ids) + "\n}")
