"""`navgym ros` as its own process under real rclpy. `make install-ros` puts that in a venv of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import tomli_w

from navgym_training.cli import main
from tests.agents.pilot.laser_robot import BOXY

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
PYTHON = ROOT / ".venv-ros" / "bin" / "python"
NODE = [str(PYTHON), "-m", "navgym_training", "ros"]


@pytest.fixture
def with_ros():
    if not PYTHON.exists():
        pytest.skip("there is no rclpy; run make install-ros")
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, [HERE / "stand_in", ROOT])),
        "ROS_DOMAIN_ID": str(1 + os.getpid() % 100),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # which leaves it to this profile
        "FASTDDS_DEFAULT_PROFILES_FILE": str(HERE / "loopback.xml"),
    }


def test_it_drives_a_robot_over_real_topics(with_ros, tmp_path):
    (tmp_path / "mine.toml").write_text(tomli_w.dumps(BOXY))
    parameters = ["use_sim_time:=true", "scan_topics:=[front,rear]", "patience:=30", "max_speed:=1"]
    node = [*NODE, "--robot", "mine.toml", "--ros-args", *(word for each in parameters for word in ("-p", each))]
    robot, environment = [PYTHON, HERE / "robot_on_topics.py", *node], with_ros | {"ROS_LOG_DIR": str(tmp_path)}
    done = subprocess.run(robot, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["results"] == ["arrived"] and seen["miss"] < 0.2
    assert seen["gap_to_zone"] > 0 and seen["gap_to_walls"] > 0
    assert 0.2 < seen["limited_speed"] <= 0.4 + 1e-6 and seen["top_speed"] > 0.6
    assert seen["in_gap"] == [0, "stale"] and seen["without_rear"] == 0
    assert seen["idle_commands"] == seen["commands_at_rest"] == 0
    assert seen["speed_before_signal"] > 0.3 and seen["last_command"] == [0, 0]
    assert seen["drawn"]["pilot_route"] > 2 and seen["drawn"]["pilot_arc"] > 2


def test_a_bad_parameter_is_explained(with_ros, tmp_path):
    node, environment = [*NODE, "--ros-args", "-p", "dt:=fast"], with_ros | {"ROS_LOG_DIR": str(tmp_path)}
    done = subprocess.run(node, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2 and "dt must be a number" in done.stderr


def test_without_ros_it_says_what_to_do(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    assert main(["ros", "--robot", "turtlebot4"]) == 2 and "setup.bash" in capsys.readouterr().err
