"""The arguments of each command. It imports nothing heavy, so that --help answers at once."""

import argparse
import math
import re
from pathlib import Path

from navgym_training.argument_types import count, index

ON_REQUEST = ("leaks", "peers")  # benchmarks that are slow, or in need of other libraries


def add_train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="SCENARIO|RECIPE.toml", help="a scenario, a shipped recipe or a recipe file")
    parser.add_argument("--out", metavar="DIR", type=Path, help="the run folder (default: runs/NAME)")
    parser.add_argument("--seed", type=index, metavar="N")
    parser.add_argument("--steps", type=count, metavar="N", help="robot steps to train for")
    parser.add_argument("--minutes", type=float, metavar="M", help="train for this long instead, or at most")
    parser.add_argument("--resume", action="store_true", help="go on from the run's last checkpoint")
    parser.add_argument("--from", dest="start_from", metavar="POLICY", help="fine-tune this policy")
    parser.add_argument("--algorithm", choices=("ppo", "sac"))
    parser.add_argument("--device", default="cpu", metavar="D", help="where torch learns (default: cpu)")
    add_settings(parser)


def add_eval(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", help="a scenario's name, module:Class, or `suite` for all the standard ones")
    add_controllers(parser)
    add_settings(parser)
    parser.add_argument("--grid", action="append", metavar="KEY=A,B", help="score at each of these values of an option")
    parser.add_argument("--episodes", type=count, metavar="N", help="how many cases (default: the scenario's protocol)")
    parser.add_argument("--first-case", type=index, default=0, metavar="N", help="the first case's number (default: 0)")
    parser.add_argument("--split", choices=("test", "validation"), default="test", help="diagnose on validation cases")
    parser.add_argument("--world", choices=("pymunk", "batched"), default="pymunk", help="batched is a quick look")
    parser.add_argument("--through", choices=("pilot",), help="play through Pilot, or ScanPilot for a robot=")
    parser.add_argument("--ablate", action="store_true", help="add rows without each filter, and with zero weights")
    parser.add_argument("--json", metavar="FILE", help="save the figures")
    parser.add_argument("--csv", metavar="FILE", help="save a row per controller, case and robot")
    parser.add_argument("--report", metavar="FILE.html", help="save a page with plots and a player for failed cases")
    parser.add_argument("--table", metavar="FILE.md|.tex|.csv", help="save the table")
    parser.add_argument("--plots", metavar="NAME.svg|.pdf", help="save each plot, as NAME-outcomes.svg and so on")
    add_workers(parser)


def add_record(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO", help="a name from `navgym list`, or module:Class")
    parser.add_argument("-c", "--controller", required=True, help="the one that demonstrates, named as in `eval`")
    add_settings(parser)
    parser.add_argument("--episodes", type=count, default=100, metavar="N", help="training cases (default: 100)")
    parser.add_argument("--seed", type=index, default=0, metavar="N", help="it chooses the cases (default: 0)")
    parser.add_argument("--dataset", metavar="ID", help="its Minari id (default: navgym/SCENARIO/CONTROLLER-v0)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the folder of datasets (default: Minari's)")


def add_workers(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=count, metavar="N", help="processes (default: one per core, for long work)")
    where.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler, as in tcp://HOST:8786")


def add_play(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO", help="a name from `navgym list`, or module:name")
    add_controllers(parser)
    parser.add_argument("--case", type=index, default=0, metavar="N", help="the test case (default 0)")
    parser.add_argument("--out", metavar="FILE.gif", help="a GIF, or a .png of the last frame, in place of a window")
    parser.add_argument("--trajectories", metavar="FILE.csv", help="each body's position, velocity and state, by step")
    parser.add_argument("--overlay", default="", metavar="NAMES", help="any of density,flow,state,scores")
    parser.add_argument("--size", type=count, metavar="PIXELS", help="a panel's longer side (default 600, or 400 each)")
    parser.add_argument("--rate", type=float, default=2.0, metavar="X", help="times real time (default 2)")
    add_settings(parser)


def add_map(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a TOML, ROS, image, Moving AI, Tiled, WKT, GeoJSON or BARN level")
    parser.add_argument("--radius", type=float, default=0.3, metavar="R", help="the body's, in metres (default 0.3)")
    parser.add_argument("--from", type=point, dest="start", metavar="X,Y", help="where a path starts")
    parser.add_argument("--to", type=point, dest="goal", metavar="X,Y", help="where it ends")
    parser.add_argument("--method", default="exact", help="exact (default), centres, midpoints, vertices or hybrid")
    parser.add_argument("--smooth", action="store_true", help="straighten the path by line of sight")
    parser.add_argument("--out", metavar="FILE.png", help="write a picture of the level, mesh and path")
    parser.add_argument("--size", type=count, default=1200, metavar="PIXELS", help="its longer side (default 1200)")
    add_settings(parser)
    _allow_negative_points(parser)


def add_drive(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bag", type=Path, required=True, metavar="FILE", help="a ROS 1 .bag, or a ROS 2 bag")
    parser.add_argument("--robot", help="a preset or a TOML file (default: a round one, 0.4 m across)")
    parser.add_argument("-c", "--controller", help="named as in `eval` (default: general-robot, or general)")
    parser.add_argument("--goal", type=point, metavar="X,Y", help="in the odometry's frame (default: 3 m further on)")
    parser.add_argument("--topic", help="of the scans (default: the only one, or /scan)")
    parser.add_argument("--odom-topic", metavar="TOPIC", help="of the odometry (default: the only one, /odom, or tf)")
    parser.add_argument("--base-frame", metavar="FRAME", help="the turning point's (default: the odometry's child)")
    parser.add_argument("--start", type=float, default=0.0, metavar="S", help="seconds into the bag (default 0)")
    parser.add_argument("--duration", type=float, default=math.inf, metavar="S", help="seconds (default: all)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the folder for the results (default: NAME-replay)")
    add_settings(parser)
    _allow_negative_points(parser)


def add_ros(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--robot", help="a preset, a TOML file or Nav2's parameter file (default: a round one)")
    parser.add_argument("-c", "--controller", help="named as in `eval` (default: the shipped policy that suits it)")
    parser.add_argument(
        "--ros-args", nargs=argparse.REMAINDER, default=[], help="all that follows is for ROS, as in -p max_speed:=0.3"
    )


def _allow_negative_points(parser: argparse.ArgumentParser) -> None:
    """Before Python 3.14, argparse takes -2,3 for an option."""
    parser._negative_number_matcher = re.compile(r"-\.?\d")


def point(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.strip("()[] ").split(","))
    except ValueError:
        x = y = math.nan
    if not (math.isfinite(x) and math.isfinite(y)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a point such as 2.5,-3")
    return x, y


def add_export(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", metavar="POLICY", help="a run folder, a policy file, general or general-diffdrive")
    parser.add_argument("--out", required=True, metavar="FILE", help="the file to write: .mjs, .h, .html or .onnx")


def add_sweep(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="SCENARIO|RECIPE.toml", help="a scenario, a shipped recipe or a recipe file")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="run again with the same one to go on")
    parser.add_argument("--seeds", type=_seeds, default="3", metavar="N|A,B", help="how many, or which (default: 3)")
    parser.add_argument(
        "--grid", action="append", default=[], metavar="KEY=A,B", help="values of a --set key to try; may be repeated"
    )
    add_settings(parser)
    parser.add_argument("--steps", type=count, metavar="N", help="robot steps to train each run for")
    parser.add_argument("--minutes", type=float, metavar="M", help="train each for this long instead, or at most")
    parser.add_argument("--episodes", type=count, metavar="N", help="cases to score (default: the scenario's protocol)")
    parser.add_argument("--split", choices=("test", "validation"), default="test", help="choose settings on validation")
    add_workers(parser)


def _seeds(text: str) -> range | list[int]:
    return (
        [index(part) for part in text.split(",") if part.strip() or text == ","] if "," in text else range(count(text))
    )


def add_bench(parser: argparse.ArgumentParser) -> None:
    usual = f"any of {', '.join(benchmark_names())}; by default all but {' and '.join(ON_REQUEST)}"
    parser.add_argument("names", nargs="*", metavar="NAME", help=usual)
    parser.add_argument("--data", type=Path, metavar="DIR", help="real maps and recordings; else generated ones")
    parser.add_argument("--json", metavar="FILE", help="write the figures there too")
    parser.add_argument("--peers", action="store_true", help="also VMAS, IR-SIM, navground and RVO2, where installed")


def benchmark_names() -> list[str]:
    """The modules of navgym_training.bench that have a `measure`, found without importing them."""
    files = sorted((Path(__file__).parents[1] / "bench").glob("*.py"))
    return [file.stem for file in files if "\ndef measure(" in file.read_text(encoding="utf-8")]


def add_list(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a scenario or controller, to see its options")


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", dest="settings", help="an option; may be repeated"
    )


def add_controllers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-c",
        "--controller",
        action="append",
        required=True,
        dest="controllers",
        metavar="CONTROLLER",
        help="a name (options after a colon: orca:margin=0.2), a run folder, a policy file or module:name; "
        "may be repeated",
    )
