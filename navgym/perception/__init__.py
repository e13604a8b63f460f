"""From laser scans and odometry to a local map and tracks. Simulated robots and ScanPilot use the same code."""
