"""Drive a robot as a ROS 2 node."""

import argparse

from navgym.errors import NavgymError


def run(arguments: argparse.Namespace) -> None:
    try:
        from navgym_training.ros.node import spin
    except ModuleNotFoundError as error:
        raise NavgymError(
            f"This command needs ROS 2, but Python finds no {error.name}. Source ROS's setup.bash, and run navgym "
            "with the Python that ROS was built for."
        ) from None
    spin(arguments.robot, arguments.controller, arguments.ros_args)
