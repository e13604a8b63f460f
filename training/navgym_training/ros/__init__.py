"""The ROS 2 node. Only this folder imports ROS."""
