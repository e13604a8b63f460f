"""What the tables of docs/results.md hold."""

from typing import NamedTuple

METHODS = ("orca", "rvo", "hrvo", "dwa", "social-force")
PLANNERS = ("dwa", "mppi")  # these know a robot's outline
FILES = {
    "worlds": "data=barn",
    "willow": "level=ros/willow/willow-2010-02-18-0.10.yaml",
    "eth": "data=pedestrians/eth_ucy/eth_original_obsmat.txt",
}
CROWDS = ("open-crowd", "dense-crossing")  # MPPI is dear, so among discs it plays only these and circle-crossing
FIRST_UNSEEN_CASE = 2_000_000
PUBLISHED = ("circle-crossing", "barn")  # their cases are a fixed list


class Training(NamedTuple):
    arguments: str  # of `navgym train`
    seeds: int = 1


class Row(NamedTuple):
    test: str  # a scenario, then its options and any of FILES
    cases: int
    policies: tuple[Training | str, ...]
    trained_on: str = "yes"  # whether the policies met this scenario in training
    figures: str = ""  # more to show, by name
    methods: tuple[str, ...] = METHODS  # to tune
    lists_all: bool = False  # whether each of those gets a full search and a line
    shield: bool = False  # whether the baselines have it
    world: str = "pymunk"
    through: str | None = None

    @property
    def first_case(self) -> int:
        return 0 if self.test.split()[0] in PUBLISHED else FIRST_UNSEEN_CASE


def _own(test: str, cases: int, *trainings: str, figures: str = "", methods: tuple[str, ...] = METHODS) -> Row:
    return Row(test, cases, tuple(map(Training, trainings)), figures=figures, methods=methods)


def _shipped(policy: str, test: str, cases: int, trained_on: str = "yes", figures: str = "") -> Row:
    """It plays through its pilot, which gives every controller the same filters."""
    methods: tuple[str, ...] = (*METHODS, "mppi") if test in CROWDS else METHODS
    if policy == "general-robot":
        methods = PLANNERS
    return Row(test, cases, (policy,), trained_on, figures, methods, shield=True, through="pilot")


def _plain(row: Row) -> Row:
    return row._replace(through=None, world="batched")


GENERATED = "on generated ones"
HISTORY = "circle-crossing --set sensor=still --set learner.history=3"
CROSSERS = (Training("circle-crossing", 3), Training(HISTORY, 3))
CROWD_WALKERS = (Training("open-crowd", 3), Training("open-crowd-polite"))
TABLES = {
    "circle-crossing": [
        Row("circle-crossing", 500, CROSSERS, methods=(*METHODS, "mppi"), lists_all=True),
    ],
    "open-crowd": [
        Row("open-crowd", 500, CROWD_WALKERS, figures="intrusion", methods=(*METHODS, "mppi")),
        Row("open-crowd sensor=scan", 500, (Training("open-crowd-scan", 3),), "yes", "intrusion", PLANNERS, True),
    ],
    "trained": [
        Row("obstacles", 500, (Training("obstacles"), "general"), shield=True),
        Row("obstacles", 500, (Training("obstacles --algorithm sac"),)),
        Row("terrain", 300, (Training("terrain"), "general"), shield=True),
        _own("rooms walkers=10", 200, "rooms"),
        _own("wander", 200, "wander", figures="cells", methods=()),
        _own("tight-circle", 100, "tight-circle", figures="episode_success"),
        Row("robot-circle", 50, (Training("robot-circle"), "general-diffdrive"), figures="extra_time"),
    ],
    "general": [
        _shipped("general", "open-crowd", 500),
        _shipped("general", "dense-crossing", 500),
        _plain(_shipped("general", "level willow walkers=20", 300, GENERATED)),
        _shipped("general", "replay eth", 200, GENERATED),
        _plain(_shipped("general", "dense-crossing noise=0.05 latency=0.1", 500)),
    ],
    "bridge": [
        _plain(_shipped("general", "bridge", 10, figures="time_for_most correction"))._replace(
            methods=("orca", "rvo", "dwa"), lists_all=True
        ),
    ],
    "errands": [
        _plain(_shipped("general", "errands", 10, figures="goals_per_minute")),
        _plain(_shipped("general-diffdrive", "errands drive=differential", 10, "no", "goals_per_minute")),
    ],
    "wheeled": [
        _shipped("general-diffdrive", "barn worlds guide=none", 50, GENERATED, "score"),
        _shipped("general-robot", "barn worlds guide=memory robot=jackal", 50, GENERATED, "score"),
        _shipped("general-robot", "barn worlds guide=memory robot=f1tenth", 50, GENERATED, "score"),
        _plain(_shipped("general-robot", "moving-obstacles", 150, "no"))._replace(lists_all=True),
    ],
}
HALF_BLIND = 'robot={drive="holonomic",radius=0.3,max_speed=1,lidar={fov=180}}'
# For each filter, a row in which it matters.
ABLATIONS = [
    ("arrival", Row("gather", 10, ("general",), world="batched")),
    ("shield", Row("doorway width=1.0", 100, ("general",))),
    ("dodge", Row("open-crowd", 3000, ("general",), world="batched")),
    ("lookahead", Row("moving-obstacles", 150, ("general-robot",), world="batched")),
    ("sight", Row(f"obstacles {HALF_BLIND}", 60, ("general",), world="batched", through="pilot")),
]
