"""ScanPilot behind ROS messages. It imports nothing of ROS, and reads any objects that have the messages' fields."""
