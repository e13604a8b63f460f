import math

import numpy as np
import pymunk
import pytest

import navgym
from navgym_agents.loading import SHIPPED
from navgym_agents.pilot import Pilot, Twist
from navgym_training.bench.game import Game, play_game
from tests.agents.pilot.handmade import Recording, heading_policy, random_policy


def bot_in_space(position=(0, 0), radius=12):
    space, bot = pymunk.Space(), pymunk.Body(1, math.inf)
    bot.position = position
    space.add(bot, pymunk.Circle(bot, radius))
    return space, bot


def run(space, bot, pilot, goal, seconds, rate=10):
    track = []
    for _ in range(seconds * rate):
        command = pilot.steer(goal)
        if isinstance(command, Twist):
            bot.velocity, bot.angular_velocity = bot.rotation_vector * command.speed, command.turn_rate
        else:
            bot.velocity = command
        for _ in range(60 // rate):
            space.step(1 / 60)
            track.append(bot.position)
    return np.array(track)


@pytest.mark.parametrize("rate", [10, 60])
@pytest.mark.parametrize("drive", ["holonomic", "differential"])
@pytest.mark.parametrize("learned", [False, True])
def test_it_stops_on_a_goal_beside_a_wall(rate, drive, learned):
    space, bot = bot_in_space()
    space.add(pymunk.Segment(space.static_body, (-500, 213), (500, 213), 0))
    pilot = Pilot(space, bot, heading_policy(drive) if learned else "dwa", max_speed=200, drive=drive)
    track = run(space, bot, pilot, (100, 200), 4, rate)
    assert math.dist(bot.position, (100, 200)) <= 3 and bot.velocity == (0, 0) and bot.angular_velocity == 0
    assert np.hypot(*np.diff(track, axis=0).T).max() == pytest.approx(200 / 60, rel=1e-3)


@pytest.mark.parametrize("mesh_scale", [1, 1 / 50])
def test_a_navmesh_in_pixels_or_metres_leads_out_of_a_trap(mesh_scale):
    trap = np.array([(300, 100), (420, 100), (420, 500), (300, 500), (300, 480), (400, 480), (400, 120), (300, 120)])
    bounds = np.array([(0, 0), (800, 0), (800, 600), (0, 600)])
    level = navgym.Level(bounds * mesh_scale, [navgym.Region("wall", trap * mesh_scale)])
    ends = []
    for navmesh in (None, navgym.NavMesh(level, 12 * mesh_scale)):
        space, bot = bot_in_space((350, 300))
        for start, end in zip(trap.tolist(), np.roll(trap, 1, axis=0).tolist(), strict=True):
            space.add(pymunk.Segment(space.static_body, start, end, 0))
        pilot = Pilot(
            space, bot, "orca:wall_horizon=0.2", max_speed=200, units_per_metre=50, navmesh=navmesh, plan=False
        )
        ends += [math.dist(run(space, bot, pilot, goal, 8)[-1], goal) for goal in ((600, 300), (350, 200))]
    assert ends[0] > 200 and max(ends[2:]) < 4


def test_many_bodies_get_what_each_would_alone_and_nothing_changes():
    game, policy = Game(), random_policy()
    together, each = game.pilots(policy, together=True), game.pilots(policy)

    def state():
        bodies = [(body.position, body.velocity, body.angle, body.angular_velocity) for body in game.space.bodies]
        return bodies, [(shape, shape.filter, shape.sensor, shape.bb) for shape in game.space.shapes]

    for _ in range(5):
        before, commands = state(), together()
        assert commands == pytest.approx(np.array(each()), abs=0.01)
        assert state() == before
        game.step(commands)


def test_a_policy_of_one_body_is_told_of_that_body():
    policy = Recording(heading_policy("differential"))
    policy.body |= {"speed": 2.0, "acceleration": 4.0, "dt": 0.05}
    command = Pilot(*bot_in_space(), policy, max_speed=200, max_turn_rate=1.5).steer((0, 900))
    assert policy.seen[0][0, -3:] == pytest.approx([math.sqrt(0.1 / 5), 0.05, 0.15])
    assert command == pytest.approx((120, 1.5))  # the turning radius that it learned, at 120 pixels a metre


@pytest.mark.parametrize(
    ("options", "goal", "words"),
    [
        ({"max_speed": 0}, (1, 1), "max_speed"),
        ({"radius": [1, 2]}, (1, 1), "one number"),
        ({"dt": math.nan}, (1, 1), "dt"),
        ({"drive": "tank"}, (1, 1), "Unknown drive"),
        ({"controller": "orka"}, (1, 1), "orca"),
        ({"controller": random_policy(), "drive": "differential"}, (1, 1), "trained for a holonomic"),
        ({"controller": random_policy("differential", actions=1)}, (1, 1), "wanders"),
        ({"navmesh": "map.png"}, (1, 1), "NavMesh"),
        ({"hazards": [(1, 2)]}, (1, 1), "pymunk.Shape"),
        ({"steps": [1]}, (1, 1), "height"),
        ({"body": pymunk.Body()}, (1, 1), "radius="),
        ({"body": []}, (1, 1), "pymunk.Body"),
        ({}, (math.inf, 1), "goal"),
        ({}, "home", "goal"),
    ],
)
def test_bad_input_is_explained(options, goal, words):
    space, bot = bot_in_space()
    with pytest.raises(navgym.NavgymError, match=words):
        Pilot(**{"space": space, "body": bot, "controller": "straight"} | options).steer(goal)


def test_the_game_tells_a_careful_controller_from_a_blind_one():
    assert play_game("straight:shield=false", 20, rate=10).success < 0.6 < 0.9 < play_game("dwa", 20, rate=10).success


@pytest.mark.skipif(not (SHIPPED / "general.safetensors").exists(), reason="the general policy is absent")
@pytest.mark.parametrize("rate", [10, 60])
def test_general_reaches_its_goals_untouched(rate):
    trips = play_game("general", 45, rate=rate, seed=100)
    assert trips.untouched > 80 and trips.success >= 0.95
