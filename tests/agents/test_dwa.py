import numpy as np
import pytest
import shapely

import navgym
from navgym.body.drives import twist_of
from navgym.level.level import Level, Region
from navgym.loading import make_controller
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym.sim.score import Outcome
from navgym_agents.baselines.dwa import Dwa
from navgym_agents.baselines.tuning import LocalSearch


def pool(name, count, **options):
    return CasePool(make_scenario(name, **options).cases("validation", range(1000, 1000 + count)))


@pytest.mark.parametrize("drive", ["holonomic", "differential"])
@pytest.mark.parametrize("limits", [{}, {"speed": 2.0, "acceleration": 2.0}])
def test_it_crosses_obstacles_untouched(drive, limits):
    episodes = play(pool("obstacles", 12, drive=drive, **limits), make_controller("dwa"), "batched")
    assert episodes.success >= 0.8 and not (episodes.outcome == Outcome.COLLISION).any()


@pytest.mark.parametrize("drive", ["holonomic", "differential"])
def test_its_commands_stay_in_the_window(drive):
    excess = []

    def watch(simulation):
        bodies = simulation.bodies
        command, velocity = bodies.commands[:, 0, 0], bodies.velocity[:, 0]
        missed = command[:, 0] - np.hypot(*velocity.T) if drive == "differential" else np.hypot(*(command - velocity).T)
        excess.extend(np.abs(missed[simulation.running]))

    play(pool("obstacles", 3, drive=drive, acceleration=0.8), Dwa(), "batched", watch)
    assert len(excess) > 100 and max(excess) < 1e-6


def test_prediction_pays_among_blind_walkers():
    cases = pool("circle-crossing", 50)
    predicting, frozen = (play(cases, Dwa(predict=predict), "batched").success for predict in (True, False))
    assert predicting >= 0.9 and predicting > frozen + 0.1


def test_it_keeps_out_of_hazards_and_pits():
    outcome = play(pool("terrain", 6), Dwa(), "batched").outcome
    assert np.isin(outcome, (Outcome.SUCCESS, Outcome.TIMEOUT)).all() and (outcome == Outcome.SUCCESS).any()


def test_it_steers_a_bot_that_only_turns():
    cases = pool("wander", 6, time_limit=15.0)
    lasted = [play(cases, make_controller(name), "batched").measures["time"].mean() for name in ("dwa", "straight")]
    assert lasted[0] > 1.5 * lasted[1]


@pytest.mark.parametrize("option", ["horizon=0", "margin=-1", "directions=1", "horizn=2"])
def test_bad_options_are_named(option):
    with pytest.raises(navgym.NavgymError, match=option.split("=")[0]):
        make_controller(f"dwa:{option}")


class Yard(navgym.Scenario):
    """From the origin, facing +x, to a goal among boxes given as (left, bottom, right, top)."""

    boxes: tuple = ()
    goal: tuple = (4.0, 0.0)
    time_limit: float | None = 20.0

    def case(self, draw):
        level = Level(shapely.box(-6, -6, 6, 6), [Region("wall", shapely.box(*box)) for box in self.boxes])
        return navgym.Case(level=level, starts=(0.0, 0.0), goals=self.goal, headings=0.0, shortest=4.0)


def drive(controller="dwa", **options):
    """The episode, and the robot's (speed, turn rate) at each step."""
    twists, cases = [], CasePool(Yard(**options).cases("validation", [0]))
    episodes = play(cases, make_controller(controller), "batched", lambda s: twists.append(twist_of(s.bodies, 0, 0)))
    return episodes, np.array(twists)


@pytest.mark.parametrize("robot", ["jackal", "f1tenth"])
def test_it_drives_a_robot_through_clutter_at_speed(robot):
    episodes = play(pool("barn", 6, robot=robot, time_limit=15.0), Dwa(), "batched")
    assert episodes.success >= 0.8 and episodes.time < 8 and not (episodes.outcome == Outcome.COLLISION).any()


@pytest.mark.parametrize(
    "footprint",
    [
        [(0.5, 0.2), (-0.5, 0.2), (-0.5, -0.2), (0.5, -0.2)],
        [(0.6, 0.0), (0.1, 0.2), (-0.4, 0.2), (-0.2, 0.0), (-0.4, -0.2), (0.1, -0.2)],
    ],
)
@pytest.mark.parametrize(("width", "outcome"), [(0.52, Outcome.SUCCESS), (0.38, Outcome.TIMEOUT)])
def test_the_true_outline_decides_whether_a_door_is_passed(footprint, width, outcome):
    robot = navgym.Robot(footprint=footprint, max_speed=1.0, max_turn_rate=2.0, max_turn_acceleration=3.0)
    wall = ((2, -6, 2.1, -width / 2), (2, width / 2, 2.1, 6))
    assert drive(robot=robot, boxes=wall, time_limit=8.0)[0].outcome[0, 0] == outcome


def test_a_car_backs_up_to_turn_at_a_wall_that_is_nearer_than_its_turning_circle():
    episodes, twists = drive(robot="f1tenth", boxes=((0.8, -6, 2, 6),), goal=(0.0, 4.0))
    assert episodes.success == 1 and twists.real.min() < -0.2


@pytest.mark.parametrize("latency", [0.0, 0.3])
def test_a_robot_that_is_slow_to_stop_turning_does_not_weave(latency):
    robot = navgym.Robot(radius=0.2, max_speed=0.5, max_turn_rate=2.0, max_turn_acceleration=1.0)
    episodes, twists = drive(robot=robot, goal=(0.0, 4.0), latency=latency)
    assert episodes.success == 1 and episodes.time < 10.5 and np.abs(twists.imag).sum() * 0.1 < 3.0


def test_a_robot_allows_for_the_motion_of_walkers():
    cases = pool("circle-crossing", 20, robot="jackal")
    predicting, frozen = (
        play(cases, make_controller(f"dwa:predict={predict},lookahead=false"), "batched").success
        for predict in (True, False)
    )
    assert predicting >= 0.85 and predicting > frozen


def test_a_robots_options_are_tuned_for_robots_alone():
    disc, robot = (LocalSearch("dwa", pool("barn", 1, **options), 0.0).knobs for options in ({}, {"robot": "jackal"}))
    assert set(disc) - set(robot) == {"heading"} and set(robot) - set(disc) == {"turning", "reversing"}


HOLONOMIC = navgym.Robot(drive="holonomic", footprint=[(0.3, 0.2), (-0.3, 0.2), (-0.3, -0.2), (0.3, -0.2)], max_speed=1)


@pytest.mark.parametrize("robot", ["jackal", "turtlebot3", "turtlebot4", "f1tenth", HOLONOMIC], ids=str)
@pytest.mark.parametrize("controller", ["dwa", "orca", "rvo", "hrvo", "social-force", "steering", "straight"])
def test_each_baseline_takes_each_robot_to_a_goal_off_to_one_side(controller, robot):
    episodes, _ = drive(controller, robot=robot, goal=(0.5, 2.0), boxes=((3, -1, 4, 1),))
    assert episodes.success == 1 and episodes.measures["path_length"][0, 0] < 4
