import itertools
import math

import numpy as np
import pymunk
import pytest
import shapely

from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.simulation import Simulation
from navgym_agents.pilot import Pilot
from tests.agents.pilot.handmade import Recording, Spy, random_policy

FAR_AHEAD = (100, 0)


def disc(space, position, radius=0.3, velocity=(0, 0)):
    body = pymunk.Body(1, 1)
    body.position, body.velocity = tuple(position), tuple(velocity)
    space.add(body, pymunk.Circle(body, radius))
    return body


def wall(space, x, **attributes):
    shape = pymunk.Segment(space.static_body, (x, -9), (x, 9), 0)
    for name, value in attributes.items():
        setattr(shape, name, value)
    space.add(shape)
    return shape


def watch(space, body, **options):
    """A function that gives the (channel, ray) distances seen now, with ray 0 along +x."""
    spy = Spy()
    pilot = Pilot(space, body, spy, units_per_metre=1, margin=0, plan=False, **options)

    def look():
        pilot.steer(FAR_AHEAD)
        return spy.distances[0]

    return look


@pytest.mark.parametrize("drive", ["holonomic", "differential"])
@pytest.mark.parametrize("scale", [1, 47.0])
def test_it_observes_and_acts_as_the_env_does(drive, scale):
    case = make_scenario("obstacles", drive=drive, walkers=8).cases("validation", [0])[0]
    simulation, policy = Simulation(CasePool([case]), 1, "pymunk"), random_policy(drive)
    simulation.reset(np.array([0]), np.array([0]))
    state, space = simulation.bodies, pymunk.Space()
    for ring in shapely.get_rings(shapely.get_parts(case.level.unwalled)):
        points = (shapely.get_coordinates(ring) * scale).tolist()
        space.add(*(pymunk.Segment(space.static_body, a, b, 0) for a, b in itertools.pairwise(points)))
    space.add(*(pymunk.Circle(space.static_body, r, (x, y)) for x, y, r in (case.level.pillars * scale).tolist()))
    bodies = [disc(space, (0, 0), radius * scale) for radius in state.radius[0]]
    recording = Recording(policy)
    pilot, recorded = (
        Pilot(space, bodies[0], each, max_speed=scale, margin=0, plan=False) for each in (policy, recording)
    )
    assert pilot.units_per_metre == pytest.approx(scale)
    seen = recording.seen

    for _ in range(8):
        for body, position, velocity in zip(bodies, state.position[0], state.velocity[0], strict=True):
            body.position, body.velocity = tuple(position * scale), tuple(velocity * scale)
            space.reindex_shapes_for_body(body)
        bodies[0].angle, bodies[0].angular_velocity = state.heading[0, 0], state.turn_rate[0, 0]
        command = pilot.steer(case.goals[0] * scale)
        assert recorded.steer(case.goals[0] * scale) == command
        assert seen[-1] == pytest.approx(simulation.robots.observation, abs=1e-3)
        simulation.step(policy(simulation.robots.observation))
        units = (scale, 1 if drive == "differential" else scale)
        assert np.divide(command, units) == pytest.approx(state.commands[0, 0, 0], abs=1e-2)
    assert (seen[-1][0, :32] != seen[-1][0, 32:64]).any()


@pytest.mark.parametrize("seed", range(5))
def test_rounded_and_turned_shapes_agree_with_shapely(seed):
    rng, space, areas = np.random.default_rng(seed), pymunk.Space(), []
    for index in range(9):
        body = pymunk.Body(body_type=(pymunk.Body.STATIC, pymunk.Body.KINEMATIC)[index % 2])
        body.position, body.angle = pymunk.Vec2d(rng.uniform(2.5, 5), 0).rotated(index), rng.uniform(0, 6)
        points, radius = rng.uniform(-1, 1, ((1, 2, 6)[index % 3], 2)).tolist(), rng.uniform(0.01, 0.3)
        kinds = {1: lambda b, p, r: pymunk.Circle(b, r, p[0]), 2: lambda b, p, r: pymunk.Segment(b, *p, r)}
        space.add(body, kinds.get(len(points), lambda b, p, r: pymunk.Poly(b, p, radius=r))(body, points, radius))
        hull = shapely.multipoints([body.local_to_world(point) for point in points]).convex_hull
        areas.append(hull.buffer(radius + 0.3, quad_segs=256))
    angles = np.arange(32) * math.tau / 32
    rays = shapely.linestrings([[(0, 0), (5 * math.cos(angle), 5 * math.sin(angle))] for angle in angles])
    expected = shapely.distance(shapely.Point(0, 0), shapely.intersection(rays, shapely.union_all(areas)))
    assert watch(space, disc(space, (0, 0)))() == pytest.approx(
        np.tile(np.nan_to_num(expected, nan=5), (2, 1)), abs=1e-3
    )


def test_it_sees_only_what_it_would_collide_with():
    space = pymunk.Space()
    bot = disc(space, (0, 0))
    next(iter(bot.shapes)).filter = pymunk.ShapeFilter(group=7, categories=0b01, mask=0b01)
    radar = pymunk.Circle(bot, 3)
    radar.sensor = True
    trailer = disc(space, (0.8, 0))
    joint = pymunk.PinJoint(bot, trailer)
    joint.collide_bodies = False
    space.add(radar, joint)
    wall(space, 1.0, sensor=True)
    wall(space, 1.5, filter=pymunk.ShapeFilter(group=7))
    wall(space, 2.0, filter=pymunk.ShapeFilter(mask=0b10))
    wall(space, 2.5, filter=pymunk.ShapeFilter(categories=0b10))
    wall(space, 3.0)
    look = watch(space, bot)
    assert look()[0, 0] == pytest.approx(2.7)
    bumper = pymunk.Circle(bot, 0.1, (0.2, 0))
    bumper.filter = pymunk.ShapeFilter(group=7, categories=0b01, mask=0b10)
    space.add(bumper)
    assert look()[0, 0] == pytest.approx(2.2)


def test_its_radius_holds_all_its_shapes():
    space = pymunk.Space()
    bot = disc(space, (0, 0))
    space.add(pymunk.Poly.create_box(bot, (0.6, 0.8)))
    wall(space, 2)
    assert watch(space, bot)()[0, 0] == pytest.approx(1.5)


def test_pressed_into_a_wall_it_sees_the_open_directions():
    space = pymunk.Space()
    wall(space, 0.28)
    still = watch(space, disc(space, (0, 0)))()[0]
    assert (still[9:24] == 5).all() and not still[:8].any()


def test_a_moving_box_is_met_early_and_a_spinning_one_where_it_swings():
    space = pymunk.Space()
    box = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
    box.position, box.velocity = (4, 0), (-1, 0)
    space.add(box, pymunk.Poly.create_box(box, (1.4, 4)))
    look = watch(space, disc(space, (0, 0)))
    assert look()[:, 0] == pytest.approx([3.0, 1.5], abs=0.04)
    box.velocity, box.angular_velocity = (0, 0), 0.5
    still, moving = look()
    assert moving[2] < still[2] - 0.3 and moving[-2] > still[-2] - 0.1


@pytest.mark.parametrize("unseen", [{"sensor": True}, {"filter": pymunk.ShapeFilter(mask=0)}])
def test_hazards_block_though_nothing_collides_with_them(unseen):
    space = pymunk.Space()
    bot, lava = disc(space, (0, 0)), wall(space, 2, **unseen)
    look = watch(space, bot, hazards=[lava])
    assert look()[0, 0] == pytest.approx(1.7)
    assert watch(space, bot)()[0, 0] == 5
    space.remove(lava)
    assert look()[0, 0] == 5


@pytest.mark.parametrize(
    ("heights", "start", "free"),
    [((0.3, 0.6), 0, 5), ((0.3, 0.9), 0, 1.7), ((0.9, 0.3), 0, 0.7), ((0.9, 0.3), 1.5, 5), ((-2, 0), 0, 1.0)],
)
def test_steps_block_by_their_heights(heights, start, free):
    space = pymunk.Space()
    treads = [pymunk.Poly.create_box_bb(space.static_body, pymunk.BB(x, -3, x + 1, 3)) for x in (1, 2)]
    space.add(*treads)
    look = watch(space, disc(space, (start, 0)), steps=dict(zip(treads, heights, strict=True)))
    assert look()[0, 0] == pytest.approx(free, abs=1e-3)


def test_pilots_that_share_a_space_notice_each_change():
    space = pymunk.Space()
    looks = [watch(space, disc(space, (0, y))) for y in (0, 8)]
    door, runner = wall(space, 3), disc(space, (-20, 0))

    def ahead():
        return [look()[0, 0] for look in looks]

    assert ahead() == ahead() == pytest.approx([2.7, 2.7], abs=0.02)
    door.sensor = True
    assert ahead() == [5, 5]
    looks[1]()
    runner.velocity = 22, 0
    space.step(1)
    assert looks[0]()[0, 0] == pytest.approx(1.4)
    wall(space, 1)
    assert looks[1]()[0, 0] == pytest.approx(0.7, abs=0.02)
