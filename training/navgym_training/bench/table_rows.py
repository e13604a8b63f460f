"""What the tables of docs/results.md hold."""

from typing import NamedTuple

TUNED = ("orca-tuned", "rvo-tuned", "hrvo-tuned", "dwa-tuned", "social-force-tuned")
ALWAYS_TRIED = ("orca-tuned", "dwa")  # a brief search can miss what these find
STRONGEST = "strongest baseline"
FULLY_TUNED = ("circle-crossing", "open-crowd", "level willow walkers=20")
FILES = {
    "worlds": "data=barn",
    "nav2_depot": "level=ros/nav2_depot/depot.yaml",
    "willow": "level=ros/willow/willow-2010-02-18-0.10.yaml",
    "den520d": "level=movingai/den520d.map",
    "biwi_hotel": "data=pedestrians/eth_ucy/biwi_hotel.txt",
    "crowds_zara01": "data=pedestrians/eth_ucy/crowds_zara01.txt",
    "eth": "data=pedestrians/eth_ucy/eth_original_obsmat.txt",
}


class Row(NamedTuple):
    test: str  # a scenario, then its options and any of FILES
    cases: int
    training: str = ""  # the arguments of `navgym train`
    figures: str = ""  # more to show, by name
    world: str = "pymunk"
    has_baseline: bool = True
    through: str | None = None


def _seeds(arguments: str) -> list[str]:
    return [f"{arguments} --seed {seed}" for seed in range(3)]


# One task each, with a line per training and per controller.
BENCHMARKS = {
    "circle-crossing": (
        Row("circle-crossing", 500, figures="acceleration"),
        [*_seeds("circle-crossing"), *_seeds("circle-crossing --steps 300000")],
        ["general", *TUNED, "orca", "straight"],
    ),
    "open-crowd": (
        Row("open-crowd", 500, figures="intrusion"),
        [*_seeds("open-crowd"), *_seeds("open-crowd-polite")],
        ["general", *TUNED, "straight"],
    ),
}
TRAINED = [
    Row("obstacles", 500, "obstacles"),
    Row("obstacles", 500, "obstacles --algorithm sac"),
    Row("obstacles drive=differential", 500, "obstacles --set drive=differential"),
    Row("terrain", 300, "terrain"),
    Row("wander", 200, "wander", "cells", has_baseline=False),
    Row("tight-circle", 100, "tight-circle", "episode_success"),
    Row("rooms walkers=10", 200, "rooms"),
    Row("level willow", 200, "rooms"),
    Row("level nav2_depot", 200, "rooms"),
]
ROBOT_CIRCLE = [
    Row(f"robot-circle agents={count}", 50, "robot-circle", "extra_time") for count in (4, 6, 8, 10, 12, 15, 20)
]
# Each is trained with its recipe's network, and again with the other.
_BRIEFLY = "--steps 400000 --set learner.levels=150 --set learner.validations=1 --set learner.validation_cases=30"
NETWORKS = [
    Row("obstacles drive=differential", 200, f"obstacles --set drive=differential {_BRIEFLY}"),
    Row("obstacles fov=120", 200, f"obstacles --set fov=120 {_BRIEFLY}"),
    Row("wander", 100, f"wander {_BRIEFLY}", "cells"),
]
GENERAL = [
    Row("circle-crossing", 500),
    Row("open-crowd", 500),
    Row("dense-crossing", 500),
    Row("level willow walkers=20", 300),
    Row("corridor", 100),
    Row("doorway width=1.0", 100),
    Row("crossroads", 100),
    Row("doorway", 100),
]
GENERAL += [
    Row(test, cases, world="batched")
    for test, cases in {
        "obstacles": 500,
        "terrain": 300,
        "level nav2_depot walkers=20": 300,
        "level den520d walkers=20": 300,
        "replay biwi_hotel": 200,
        "replay crowds_zara01": 200,
        "replay eth": 200,
        "dense-crossing noise=0.05 latency=0.1": 500,
        "obstacles noise=0.05 latency=0.1": 500,
        "obstacles radius=0.1 speed=0.5": 500,
        "obstacles radius=0.1 speed=3": 500,
        "obstacles radius=0.5 speed=0.5": 500,
        "obstacles radius=0.5 speed=3": 500,
    }.items()
]
# Some rows, and the controllers that play each.
COMPARISONS = {
    "general": (GENERAL, ["general", STRONGEST, "straight"]),
    "general-robot": (
        [Row(f"barn worlds guide=memory robot={robot}", 50, figures="score") for robot in ("jackal", "f1tenth")],
        ["general-robot", STRONGEST, "straight"],
    ),
    "general-diffdrive": (
        [
            Row("robot-circle", 50),
            Row("obstacles drive=differential", 500),
            *(Row(f"barn worlds guide={guide}", 50, figures="score") for guide in ("navmesh", "none")),
        ],
        ["general-diffdrive", STRONGEST, "straight"],
    ),
    "no-map": (
        [Row(f"rooms guide={guide}", 500, world="batched") for guide in ("memory", "none")],
        ["general", STRONGEST],
    ),
    "scan": (
        [Row(scenario, 500, world="batched") for scenario in ("obstacles", "dense-crossing")],
        ["scan", "scan:velocities=false"],
    ),
    "games": (
        [
            Row("gather", 10, figures="group_width time_to_rest", world="batched"),
            Row("errands", 3, figures="touches goals_per_minute longest_stall", world="batched"),
        ],
        ["general", STRONGEST, "orca"],
    ),
    "bridge": (
        [
            Row(test, 10, figures="time_for_most correction", world="batched")
            for test in ("bridge", "bridge agents=200")
        ],
        ["general", "straight", "orca-tuned", "rvo-tuned", "dwa-tuned"],
    ),
    "wheeled-games": (
        [
            Row("gather drive=differential", 10, figures="group_width time_to_rest", world="batched"),
            Row("errands drive=differential", 3, figures="touches goals_per_minute longest_stall", world="batched"),
        ],
        ["general-diffdrive", STRONGEST, "orca"],
    ),
}
# Each row's policy, and the strongest baseline of plain eval. Both play plain and through the pilot.
PILOTS = [
    (Row("open-crowd", 500), "general", "dwa-tuned"),
    (Row("dense-crossing", 500), "general", "rvo-tuned"),
    (Row("doorway", 100), "general", "dwa"),
    (Row("obstacles", 500), "general", "dwa-tuned"),
    (Row("barn worlds guide=memory robot=jackal", 50), "general-robot", "dwa"),
]
HALF_BLIND = 'robot={drive="holonomic",radius=0.3,max_speed=1,lidar={fov=180}}'
# Both play behind the filters of `general-robot`, which also plays with its weights at zero.
ROBOT_RIVALS = ("mppi-tuned:shield=true", "dwa-tuned:shield=true")
MOVING_OBSTACLES = Row("moving-obstacles", 150, world="batched")
# For each filter, a row in which it matters.
ABLATIONS = [
    ("arrival", Row("gather", 10, world="batched"), "general"),
    ("arrival", Row("gather robot=jackal agents=1", 20, world="batched", through="pilot"), "general-robot"),
    ("lookahead", Row("dense-crossing robot=jackal", 300, world="batched"), "general-robot"),
    ("shield", Row("doorway width=1.0", 100), "general"),
    ("shield", Row("errands drive=differential", 3, world="batched"), "general-diffdrive"),
    ("dodge", Row("open-crowd", 3000, world="batched"), "general"),
    ("sight", Row(f"obstacles {HALF_BLIND}", 60, world="batched", through="pilot"), "general"),
]
