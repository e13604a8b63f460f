"""What is wrong with a bag's scans, and what to do about it."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import shapely

from navgym.robot import Robot
from navgym_training.bags.mount_check import better_mount
from navgym_training.bags.replay import BagReplay, Decision

MOST_LOOKED_AT = 2000  # scans, spread over the bag, whose beams are counted
NOTABLE = 0.01  # of the beams
ALWAYS = 0.9  # of the scans
BRIDGED = 8.0  # degrees of unknown beams that the pilot bridges
BESIDE, STEADY = 0.15, 0.03  # metres outside the outline, and by which such a return may vary
MOVED = 0.5  # metres or radians
LATE = 0.1  # seconds
FAST = 0.5  # metres a second
MOST_SECTORS, WIDTH = 6, 100


def diagnose(replay: BagReplay, decisions: list[Decision]) -> str:
    usable = [each.scan for each in decisions if each.status != "refused"]
    usable = usable[:: -(-len(usable) // MOST_LOOKED_AT)]
    sections = {
        "Setup": _setup(replay),
        "Invalid beams": _invalid_beams(replay, np.array([scan.ranges for scan in usable])),
        "Own-body returns": _own_returns(replay, np.array([replay.points(scan) for scan in usable])),
        "Stamps": _stamps(replay),
        "Commands": _commands(decisions),
    }
    lines = []
    for title, findings in sections.items():
        wrapped = [textwrap.fill(each, WIDTH, initial_indent="- ", subsequent_indent="  ") for each in findings]
        lines += [title, *(wrapped or ["- No fault found."]), ""]
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in "\n".join(lines))


def gaps_to_outline(robot: Robot, points: np.ndarray) -> np.ndarray:
    """Zero inside it, and infinite for a point that is NaN or well outside."""
    gaps, near = np.full(points.shape, np.inf), np.abs(points) < robot.outer_radius + BESIDE
    shape = shapely.Polygon(robot.footprint) if robot.footprint else shapely.Point(0, 0)
    gaps[near] = shapely.distance(shape, shapely.points(points[near].real, points[near].imag)) - robot.rounding
    return gaps.clip(0)


def _setup(replay: BagReplay) -> Iterator[str]:
    bag, usual, given, lidar = replay.bag, replay.usual, replay.given_robot, replay.robot.lidar
    fov = math.degrees(abs(usual.angle_step)) * lidar.beams
    yield (
        f"{bag.topic}: {len(bag.scans)} scans at {1 / replay.period:.1f} Hz, of {lidar.beams} beams over "
        f"{fov:.0f}°, from {usual.range_min:.3g} to {usual.range_max:.3g} m."
    )
    if given is None:
        yield f"The robot is taken to be round, {2 * replay.robot.outer_radius:g} m across. Name yours with --robot."
    elif given.lidar.beams != lidar.beams:
        yield f"{given} has {given.lidar.beams} beams, which a simulation of it will cast. Set beams = {lidar.beams}."
    mount = "[{:z.3f}, {:z.3f}, {:z.3f}]".format(*lidar.mount) + " and upside down" * lidar.upside_down
    if replay.mount is None:
        yield f"tf does not place the frame {bag.frame!r} on the robot, so the mount is the robot's own: {mount}."
    else:
        yield f"By tf, the lidar's mount in {replay.mount.base_frame} is {mount}."
        if given is not None and not _is_same_mount(given, replay.robot):
            yield f"{given} has the mount {list(given.lidar.mount)}. The replay follows tf; mend whichever is wrong."
    if better := better_mount(bag.scans, replay.poses.at_scans, lidar.mount, lidar.upside_down):
        found = "[{:z.2f}, {:z.2f}, {:z.2f}]".format(*better[0]) + " and upside down" * better[1]
        yield (
            f"The mount disagrees with the odometry: walls seem to move as the robot does. They stand still with about "
            f"{found}. A mount is [x, y, yaw], so check that no height was given for the yaw."
        )
    if replay.poses.source is None:
        yield "There is no odometry, so the robot is taken to stand still. If it moved, fixed things seem to move."
    else:
        yield f"Poses are from {replay.poses.source}."
    if lost := np.count_nonzero(replay.poses.age > replay.pilot.timeout):
        yield f"{lost} scans have no pose within {replay.pilot.timeout:g} s. RosPilot would stop; check the odometry."
    if len(counts := {len(scan.ranges) for scan in bag.scans} - {0}) > 1:
        yield f"Scans have from {min(counts)} to {max(counts)} beams, and were resampled to {lidar.beams}."
    if faults := [fault for fault in replay.faults if fault]:
        yield f"{len(faults)} scans were refused, and stop the robot; mend the driver. Of the first: {faults[0]}"


def _is_same_mount(one: Robot, other: Robot) -> bool:
    x, y, yaw = np.subtract(one.lidar.mount, other.lidar.mount)
    is_near = math.hypot(x, y) < 0.02 and abs(math.remainder(yaw, math.tau)) < 0.02
    return is_near and one.lidar.upside_down == other.lidar.upside_down


def _invalid_beams(replay: BagReplay, ranges: np.ndarray) -> Iterator[str]:
    usual, no_return = replay.usual, np.ravel(replay.options.get("no_return", [])).astype(np.float32)
    is_free = np.isin(ranges, no_return) | (np.isnan(ranges) & np.isnan(no_return).any())
    short = np.isfinite(ranges) & (ranges != 0) & (ranges < usual.range_min)
    kinds = {"NaN": np.isnan(ranges), "0": ranges == 0, "below range_min": short}
    kinds = {name: beams & ~is_free for name, beams in kinds.items()}
    invalid = np.logical_or.reduce(list(kinds.values()))
    if invalid.any():
        shares = ", ".join(f"{_percent(beams.mean())} {name}" for name, beams in kinds.items() if beams.any())
        yield f"{_percent(invalid.mean())} of the beams are invalid: {shares}. The pilot takes them as unknown."
    if sectors := _sectors(replay, invalid.mean(axis=0) >= ALWAYS, BRIDGED):
        yield (
            f"These are nearly always invalid: {sectors}. The pilot does not drive where it has not seen. "
            "Look for something that covers the lidar there, or for open space beyond its range."
        )
    for name in ("0", "NaN"):
        if kinds[name].mean() >= NOTABLE:
            likely = "may also" if (ranges >= usual.range_max).mean() >= NOTABLE else "seems to"
            yield (
                f"The driver {likely} give {name} where nothing is in range. Point the lidar at open space to check, "
                f"and if so use no_return={name.lower()} (here --set no_return={name.lower()}). "
                "Black or shiny things then count as free too."
            )
    if (touching := np.isneginf(ranges) & ~is_free).any():
        yield (
            f"{_percent(touching.any(axis=1).mean())} of the scans have -inf, too near to measure, at "
            f"{_sectors(replay, touching.any(axis=0))}. Where range_min reaches beyond the outline, that is an "
            "obstacle which touches the robot. If it is the robot itself, set those beams to NaN."
        )
    if blind := np.count_nonzero(invalid.all(axis=1)):
        yield f"{_percent(blind / len(ranges))} of the scans have no valid beam, and stop the robot. Check the lidar."


def _own_returns(replay: BagReplay, points: np.ndarray) -> Iterator[str]:
    gaps = gaps_to_outline(replay.robot, points)
    if (inside := gaps == 0).any():
        lasting = _sectors(replay, inside.mean(axis=0) >= 0.5)
        yield f"{_percent(inside.mean())} of the beams end inside the outline, and the pilot drops them. " + (
            f"They come in most scans at {lasting}. If the robot has no part there, check the footprint and the mount."
            if lasting
            else "None comes in most scans. They are dust or noise, or the footprint is larger than the robot."
        )
    beside = np.flatnonzero((((gaps > 0) & (gaps < BESIDE)).mean(axis=0) >= ALWAYS) & (inside.mean(axis=0) < 0.5))
    steady = np.zeros(points.shape[1], bool)
    steady[beside] = np.nanstd(points[:, beside], axis=0) < STEADY
    if steady.any():
        has_moved = np.ptp(replay.poses.at_scans, axis=0).max() > MOVED
        cause = "They move with the robot, so they are" if has_moved else "Unless something stood there, they are"
        yield (
            f"Returns stay up to {np.median(gaps[:, steady], axis=0).max():.2f} m outside the outline at "
            f"{_sectors(replay, steady)}. {cause} its own, and the pilot takes them for obstacles. "
            "Make the footprint hold them, or check the mount."
        )


def _stamps(replay: BagReplay) -> Iterator[str]:
    scans, timeout = replay.bag.scans, replay.pilot.timeout
    recorded, stamps = np.array([scan[:2] for scan in scans]).T
    steps, waits = np.diff(stamps[stamps > 0]), np.diff(replay.times)
    if replay.is_simulated:
        yield (
            f"The stamps' clock runs at {np.ptp(stamps) / np.ptp(recorded):.2f} of the recorder's speed, as a "
            "simulator's does, so the replay keeps time by the stamps. Run the node with use_sim_time:=true."
        )
    faults = {"are 0": stamps <= 0, "repeat the one before": steps == 0, "go back in time": steps < 0}
    for name, found in faults.items():
        if found.any():
            yield (
                f"{found.sum()} of {len(scans)} stamps {name}. Such a scan is timed by its arrival, so its pose and "
                "the velocities in it are less exact. Have the driver stamp each scan from the robot's clock."
            )
    if abs(replay.lateness) > LATE:
        effect = f"Stamps over {timeout:g} s old stop the robot" if replay.lateness > 0 else "That hides a scan's age"
        yield (
            f"The stamps are {abs(replay.lateness):.2f} s {'behind' if replay.lateness > 0 else 'ahead of'} the "
            f"recorder's clock, which the replay allows for. {effect}: synchronise the clocks, and check use_sim_time."
        )
    if (gaps := waits > timeout).any():
        yield (
            f"{gaps.sum()} of the gaps between scans outlast the timeout of {timeout:g} s, and would stop the robot. "
            f"The longest is {waits.max():.2f} s, from {recorded[waits.argmax()] - replay.bag.began:.1f} s. "
            "Check the lidar's link and the computer's load."
        )
    if same := sum(np.array_equal(one.ranges, two.ranges, equal_nan=True) for one, two in pairwise(scans)):
        yield f"{same} scans have just the ranges of the one before. With a real lidar, check whether its driver hangs."


def _commands(decisions: list[Decision]) -> Iterator[str]:
    statuses = Counter(each.status for each in decisions).most_common()
    speeds, turns = [abs(each.velocity) for each in decisions], [each.turn_rate for each in decisions]
    fast = [(np.hypot(*each.movers[:, 2:4].T) > FAST).any() for each in decisions]
    yield f"Status: {', '.join(f'{name} {_percent(count / len(decisions))}' for name, count in statuses)}."
    yield f"Mean speed: {np.mean(speeds):.2f} m/s. Standard deviation of the turn rate: {np.std(turns):.3f} rad/s."
    yield f"Something moves at over {FAST} m/s in {_percent(np.mean(fast))} of the scans."


def _sectors(replay: BagReplay, beams: np.ndarray, least: float = 0.0) -> str:
    """The runs of these beams, as bearings from straight ahead with left positive."""
    bearings = np.degrees(np.angle(replay.directions(replay.usual)))
    order, step = np.argsort(bearings), math.degrees(abs(replay.usual.angle_step))
    found = bearings[order][beams[order]]
    runs = np.split(found, np.flatnonzero(np.diff(found) > max(1.5 * step, 1.0)) + 1) if len(found) else []
    ends = [(round(run[0]), round(run[-1])) for run in runs if run[-1] - run[0] >= least]
    names = [f"{first}°" + f" to {last}°" * (last != first) for first, last in ends]
    return ", ".join(names[:MOST_SECTORS]) + f" and {len(names) - MOST_SECTORS} more" * (len(names) > MOST_SECTORS)


def _percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"
