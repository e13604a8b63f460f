"""A robot's outline and limits, from the parameter file that Nav2 drives it with."""

import math
from collections.abc import Iterator
from typing import Any

import yaml

from navgym.errors import NavgymError

MOST_CHARACTERS, DEEPEST = 300_000, 8
# Each limit's names in DWB, MPPI, the regulated pure pursuit, TEB, the graceful controller and the velocity smoother,
# whose lists are [x, y, yaw]. Where several are given, the tightest counts.
LIMITS = {
    "max_speed": ("max_vel_x", "vx_max", "desired_linear_vel", "max_linear_vel", "v_linear_max", "max_velocity.0"),
    "max_reverse_speed": ("min_vel_x", "vx_min", "max_vel_x_backwards", "min_velocity.0"),
    "max_turn_rate": ("max_vel_theta", "wz_max", "rotate_to_heading_angular_vel", "v_angular_max", "max_velocity.2"),
    "max_acceleration": ("acc_lim_x", "decel_lim_x", "ax_max", "ax_min", "max_accel.0", "max_decel.0"),
    "max_turn_acceleration": (
        "acc_lim_theta",
        "decel_lim_theta",
        "az_max",
        "max_angular_accel",
        "max_accel.2",
        "max_decel.2",
    ),
}


def robot_keys(text: str) -> dict[str, Any]:
    """Those of a robot file."""
    if len(text) > MOST_CHARACTERS:
        raise NavgymError(f"it has over {MOST_CHARACTERS:,} characters, and so is no Nav2 parameter file.")
    try:
        nodes = dict(_nodes(yaml.safe_load(text.replace("\t", " ")), "", DEEPEST))
    except yaml.YAMLError as error:
        raise NavgymError(f"it is not valid YAML: {' '.join(str(error).split())[:300]}") from None
    server = nodes.get("controller_server", {})
    plugins = server.get("controller_plugins") or ["FollowPath"]
    controller = _flat(server, f"{plugins[0]}." if isinstance(plugins, list) else "")
    values = controller | _flat(nodes.get("velocity_smoother", {}), "")
    keys = _outline(nodes) | _drive(controller)
    for key, names in LIMITS.items():
        given = [_number(name, values[name], key) for name in names if name in values]
        if given := [value for value in given if value or key == "max_reverse_speed"]:
            keys[key] = min(given)
    if controller.get("allow_reversing") is False or (
        "desired_linear_vel" in controller and "allow_reversing" not in controller
    ):
        keys["max_reverse_speed"] = 0.0
    if "max_speed" not in keys:
        raise NavgymError("neither its controller_server nor its velocity_smoother gives a top speed.")
    return keys


def _nodes(tree: Any, name: str, depth: int) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each node's parameters, by its name without a namespace."""
    if isinstance(tree, dict) and isinstance(tree.get("ros__parameters"), dict):
        yield name.rsplit("/", 1)[-1], tree["ros__parameters"]
    elif isinstance(tree, dict) and depth:
        for key, branch in tree.items():
            yield from _nodes(branch, str(key), depth - 1)


def _flat(parameters: dict[str, Any], prefix: str) -> dict[str, Any]:
    """Those under a prefix, with dotted names, as ROS has them whichever way the file nests them."""
    leaves = dict(_leaves(parameters, "", 3))
    return {name.removeprefix(prefix): value for name, value in leaves.items() if name.startswith(prefix)}


def _leaves(tree: Any, name: str, depth: int) -> Iterator[tuple[str, Any]]:
    if depth and isinstance(tree, dict | list):
        for key, branch in tree.items() if isinstance(tree, dict) else enumerate(tree[:3]):
            yield from _leaves(branch, f"{name}.{key}".lstrip("."), depth - 1)
    else:
        yield name, tree


def _number(name: str, value: Any, key: str = "") -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if math.isnan(number):
        raise NavgymError(f"{name} must be a number, not {str(value)[:40]!r}.")
    is_least_speed = key == "max_reverse_speed" and "min" in name and number > 0
    return 0.0 if is_least_speed else abs(number)


def _outline(nodes: dict[str, dict[str, Any]]) -> dict[str, Any]:
    for name in ("local_costmap", "global_costmap"):
        costmap = nodes.get(name, {})
        if str(costmap.get("footprint", "")).strip("[] "):
            return {"footprint": costmap["footprint"]}
        if "robot_radius" in costmap:
            return {"radius": _number("robot_radius", costmap["robot_radius"])}
    raise NavgymError("it has no local_costmap or global_costmap with a footprint or a robot_radius.")


def _drive(controller: dict[str, Any]) -> dict[str, Any]:
    model = str(controller.get("motion_model", "")).lower()
    name = "AckermannConstraints.min_turning_r" if model == "ackermann" else "min_turning_radius"
    if radius := _number(name, controller.get(name, 0.2 * (model == "ackermann"))):
        return {"drive": "car", "min_turn_radius": radius}
    if model == "omni" or _number("max_vel_y", controller.get("max_vel_y", 0)):
        return {"drive": "holonomic"}
    return {"drive": "differential"}
