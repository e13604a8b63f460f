"""What each figure of an evaluation is called, its unit, and what it means."""

import math
from typing import NamedTuple


class FigureColumn(NamedTuple):
    heading: str
    unit: str
    meaning: str
    style: str = ".3f"
    most: float = math.inf  # no interval goes beyond it

    @property
    def title(self) -> str:
        return f"{self.heading} {self.unit}".strip()


def _share(heading: str, meaning: str) -> FigureColumn:
    return FigureColumn(heading, "", meaning, most=1.0)


COMMON = {
    "success": _share("success", "the share of robots that succeeded"),
    "collision": _share("collision", "the share of robots that touched a body, a wall or a hazard, or fell"),
    "hazard": _share("hazard", "the part of collision where the robot ended in a hazard"),
    "fall": _share("fall", "the part of collision where the robot went over a drop"),
    "standing_collision": _share("standing", "the part of collision where the robot was hit while it stood still"),
    "timeout": _share("time-out", "the share of robots that ran out of time"),
    "episode_success": _share("all succeed", "the share of cases in which every robot succeeded"),
    "time": FigureColumn("time", "s", "the mean time of the successful robots", ".2f"),
    "path_length": FigureColumn("path", "m", "the mean distance that the successful robots travelled", ".2f"),
    "closest_approach": FigureColumn(
        "closest", "m", "the successful robots' mean least gap to a body or barrier, counted up to 1 m", ".2f", 1.0
    ),
    "acceleration": FigureColumn(
        "accel", "m/s2", "the mean acceleration of the successful robots; less is smoother", ".2f"
    ),
    "decision_time": FigureColumn("us/decision", "", "microseconds per robot and decision, sensing included", ".1f"),
}
PARTS_OF_COLLISION = ("hazard", "fall", "standing_collision")

_TOUCHES = "how many times a robot touched something"
_EXTRA_TIME = {
    "extra_time": FigureColumn("extra time", "s", "a successful trip's time, less the shortest path's at top speed")
}
_ENDLESS = {
    "touches": FigureColumn("touches", "", _TOUCHES),
    "reversals_per_second": FigureColumn(
        "reversals", "per s", "how often a step is at over a right angle to the one before"
    ),
}
# By scenario, since a user's scenario may mean something else by the same name.
OWN = {
    **dict.fromkeys(("robot-circle", "tight-circle", "swap", "corridor", "doorway", "crossroads"), _EXTRA_TIME),
    "wander": {
        "cells": FigureColumn("cells", "m2", "the ground covered: how many squares of 1 x 1 m the robot visited")
    },
    "barn": {
        "score": FigureColumn("score", "", "BARN's score: 0 for a failure, and up to 0.5 for a quick success", most=0.5)
    },
    "open-crowd": {
        "intrusion": _share("intrusion", "the share of steps that end within 0.6 m of where a person is about to walk")
    },
    "promenade": {
        "overlaps": FigureColumn("overlaps", "", "how many times a robot overlapped another"),
        "distance": FigureColumn("distance", "m", "how far a robot got along its route"),
        "turns": FigureColumn("turns", "", "how many times a robot reached an end of the path and turned back"),
        **{
            name: _share(name, f"the share of time in the state {name}")
            for name in ("walking", "running", "congesting")
        },
    },
    "retrieval": {
        "retrieved": _share("retrieved", "the share of the reachable particles that were brought in"),
        "unreachable": FigureColumn("unreachable", "", "how many particles no robot can reach"),
        "node_coverage": _share("node coverage", "the share of the roadmap's nodes that were visited"),
        "edge_coverage": _share("edge coverage", "the share of the roadmap's edges that were walked"),
        "time_to_retrieve_all": FigureColumn(
            "time to retrieve all", "s", "when the last particle came in, where it did"
        ),
        "collisions": FigureColumn("collisions", "", f"{_TOUCHES}; a touch is no failure here"),
    },
    "gather": _ENDLESS
    | {
        "time_to_rest": FigureColumn(
            "time to rest", "s", "how long a robot moved after the last one had reached the group"
        ),
        "group_width": FigureColumn("group width", "", "the group's width, as a multiple of that of close packing"),
    },
    "chase": _ENDLESS
    | {
        "time_to_rest": FigureColumn(
            "time to rest", "s", "the longest that a robot kept moving beside the standing player"
        ),
        "share_near": _share("share near", "the share of time spent beside the player"),
    },
    "errands": _ENDLESS
    | {
        "goals_per_minute": FigureColumn("goals", "per min", "how often a robot reached a goal"),
        "longest_stall": FigureColumn(
            "longest stall", "s", "the longest that a robot went without getting nearer its goal"
        ),
    },
    "bridge": _ENDLESS
    | {
        "time_for_most": FigureColumn("time for 90%", "s", "when 90% of the robots had arrived, where they did"),
        "correction": FigureColumn("correction", "", "how far the shield changed an action, in top speeds"),
    },
}


def describe(scenario: str, name: str) -> FigureColumn:
    known = COMMON | OWN.get(scenario, {})
    return known.get(
        name, FigureColumn(name.replace("_", " "), "", "the scenario's own figure, as a mean over the robots")
    )
