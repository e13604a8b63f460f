import pytest

from navgym import NavgymError, Robot, load_robot

COSTMAP = """
local_costmap:
  local_costmap:
    ros__parameters:
      footprint: "[ [0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2] ]"
      robot_radius: 0.22
"""
MPPI = """
controller_server:
  ros__parameters:
    controller_plugins: ["Steer"]
    Steer:
      plugin: "nav2_mppi_controller::MPPIController"
      motion_model: "DiffDrive"
      vx_max: 0.6
      vx_min: -0.35
      wz_max: 1.9
      ax_max: 3.0
      ax_min: -1.5
      AckermannConstraints:
        min_turning_r: 0.7
"""
SMOOTHER = """
/robot1/velocity_smoother:
  ros__parameters:
    max_velocity: [0.5, 0.0, 2]
    min_velocity: [-0.5, 0.0, -2]
    max_accel: [2.5, 0.0, 3.2]
"""
DWB = """
controller_server:
  ros__parameters:
    FollowPath.max_vel_x: 0.26
    FollowPath.min_vel_x: 0.05
    FollowPath.max_vel_theta: 1
global_costmap:
  global_costmap:
    ros__parameters:
      footprint: "[]"
      robot_radius: 0.1
"""
OUTLINE = [(0.3, 0.2), (-0.3, 0.2), (-0.3, -0.2), (0.3, -0.2)]


def read(text, tmp_path, encoding="utf-8"):
    (tmp_path / "nav2.yaml").write_text(text, encoding)
    return load_robot(tmp_path / "nav2.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_tighter_of_the_controllers_and_the_smoothers_limits_counts(encoding, tmp_path):
    speeds = {"max_speed": 0.5, "max_reverse_speed": 0.35, "max_turn_rate": 1.9}
    expected = Robot(footprint=OUTLINE, max_acceleration=1.5, max_turn_acceleration=3.2, name="nav2", **speeds)
    assert read(COSTMAP + MPPI + SMOOTHER, tmp_path, encoding) == expected


def test_a_least_speed_ahead_is_no_reverse(tmp_path):
    assert read(DWB, tmp_path) == Robot(radius=0.1, max_speed=0.26, max_turn_rate=1.0, name="nav2")


@pytest.mark.parametrize(("model", "drive"), [("Ackermann", "car"), ("Omni", "holonomic")])
def test_the_motion_model_gives_the_drive(model, drive, tmp_path):
    robot = read(COSTMAP + MPPI.replace("DiffDrive", model), tmp_path)
    assert robot.drive == drive and (robot.min_turn_radius == 0.7) == (drive == "car")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (MPPI, "footprint or a robot_radius"),
        (COSTMAP, "top speed"),
        (COSTMAP + MPPI.replace("0.6", "fast"), "vx_max must be a number"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_file_that_will_not_do_is_explained(text, words, tmp_path):
    with pytest.raises(NavgymError, match=words):
        read(text, tmp_path)
