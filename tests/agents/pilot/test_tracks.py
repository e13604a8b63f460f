"""What ScanPilot takes to move, from scans that share no geometry with it."""

import math

import numpy as np
import pytest

from navgym_agents import ScanPilot
from tests.agents.pilot.laser_robot import Floor, box

ROBOT = {"radius": 0.2, "max_speed": 1.0, "max_turn_rate": 2.0, "max_acceleration": 2.0}
ANGLES = np.linspace(-math.pi, math.pi, 720, endpoint=False)
WALLS = [*box(1, 12, 8), *box(2 + 2j, 0.6, 0.4, 0.5), *box(-1 - 2j, 1.0, 0.3)]
POSTS = [(3 - 1j, 0.17), *((-2 + 1j + 0.3 * 1j**leg, 0.015) for leg in range(4))]


def movers_of(floor_at, pose_at=lambda time: (0j, 0.0), sweep=0.0, seconds=4.0, **told):
    pilot, rng, found = ScanPilot(robot=ROBOT), np.random.default_rng(0), []
    for time in np.arange(0, seconds, 0.1):
        ranges = []
        for part, delay in zip(np.split(ANGLES, 36), np.linspace(0, sweep, 36), strict=True):
            place, yaw = pose_at(time + delay)
            ranges.append(floor_at(time + delay).cast(place, part + yaw, time + delay))
        ranges, (place, yaw) = np.concatenate(ranges) + rng.normal(0, 0.01, len(ANGLES)), pose_at(time)
        pilot.steer(ranges, ANGLES, None, (place.real, place.imag, yaw), time=1 + time, **told)
        found.append(pilot.movers)
    return found


@pytest.mark.parametrize(("sweep", "told"), [(0.0, {}), (0.1, {"time_increment": 0.1 / 720}), (0.1, {})])
def test_nothing_moves_in_a_still_room_while_the_robot_drives_and_turns(sweep, told):
    floor = Floor(WALLS, POSTS)
    found = movers_of(lambda time: floor, lambda time: (0.5 * time - 1 + 0j, math.sin(1.5 * time)), sweep, 6.0, **told)
    assert sum(map(len, found)) <= 1


@pytest.mark.parametrize("velocity", [1.2, -0.7j, -0.9 + 0.5j])
def test_two_swinging_legs_are_one_walker(velocity):
    start, way = 1 + 1.2j - 1.5 * velocity, velocity / abs(velocity)

    def floor_at(time):
        leg = complex(0.18 * math.sin(abs(velocity) * time * math.tau / 1.3), 0.1) * way
        return Floor(box(1, 12, 8), [(start + leg, 0.06, velocity), (start - leg, 0.06, velocity)])

    found = movers_of(floor_at, seconds=3.0)[10:]
    assert [len(movers) for movers in found] == [1] * 20
    assert np.mean([abs(complex(*movers[0, 2:4]) - velocity) for movers in found]) < 0.2


def test_a_walker_keeps_its_velocity_as_it_passes_behind_a_pillar():
    floor = Floor(box(1, 12, 8), [(1.5, 0.3), (3 - 2.5j, 0.25, 1j)])
    found = movers_of(lambda time: floor)
    assert all(len(movers) <= 1 for movers in found) and not len(found[25])
    again = next(movers for movers in found[26:] if len(movers))
    assert again[0, 2:4] == pytest.approx([0, 1], abs=0.3)


def test_a_round_walker_who_turns_back_is_believed_within_two_scans():
    def floor_at(time):
        return Floor(box(1, 12, 8), [(2 + 0.8j * (1 - abs(time - 2.0)), 0.25)])

    found = movers_of(floor_at, seconds=3.0)
    assert found[19][0, 2:4] == pytest.approx([0, 0.8], abs=0.1)
    assert all(movers[0, 2:4] == pytest.approx([0, -0.8], abs=0.25) for movers in found[22:])


def test_a_round_walker_who_is_half_hidden_keeps_its_place_and_velocity():
    floor = Floor(box(1, 12, 8), [(1.5, 0.3), (3 - 2.5j, 0.25, 1j)])
    for step, movers in enumerate(movers_of(lambda time: floor)[12:20], 12):
        assert movers[0, :4] == pytest.approx([3, 0.1 * step - 2.5, 0, 1], abs=0.1)


def test_two_walkers_who_brush_each_other_keep_their_velocities():
    floor = Floor(box(1, 12, 8), [(2.5 - 1.6j, 0.25, 0.8j), (2.7 + 1.6j, 0.25, -0.8j)])
    for movers in movers_of(lambda time: floor, seconds=3.0)[10:]:
        assert np.abs(movers[:, 2:4]) == pytest.approx(np.tile([0, 0.8], (len(movers), 1)), abs=0.2)
        assert len(movers)


def test_a_box_stays_in_the_map_though_a_movers_track_has_strayed_onto_it():
    """Else the robot would forget the box once that is behind its lidar, and swing its tail into it."""
    pilot, ranges = ScanPilot(robot=ROBOT), Floor([*box(1, 12, 8), *box(1 + 1j, 0.4, 0.4)]).cast(0j, ANGLES, 0.0)
    for step in range(21):
        if step == 20:
            tracks = pilot._perception._store.tracks[0]
            track = tracks[np.abs(tracks["centre"] - (1 + 1j)).argmin()]
            track["moved_at"], track["velocity"] = track["time"], 0.5
        pilot.steer(ranges + 1e-4 * (step % 2), ANGLES, None, (0, 0, 0), time=1 + step / 10)
    assert np.abs(pilot.movers[:, 2]).max() > 0.2
    assert pilot._perception.around.is_fixed.all()


@pytest.mark.parametrize("passing_at", [0.45, 0.55, 0.7])
def test_a_person_who_stands_keeps_their_place_while_one_leg_hides_the_other(passing_at):
    floor, pilot = Floor(box(1, 12, 8), [(0.1j, 0.06), (-0.1j, 0.06)]), ScanPilot(robot=ROBOT)
    places = []
    for time in np.arange(0, 10, 0.1):
        place = complex(0.27 * time - 2, -passing_at)
        pilot.steer(floor.cast(place, ANGLES, time), ANGLES, None, (place.real, place.imag, 0), time=1 + time)
        places += pilot._perception.bodies["centre"].tolist()
    assert len(places) > 90 and np.abs(places).max() < 0.05
