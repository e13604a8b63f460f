"""A policy as one ONNX file that explains itself."""

import contextlib
import dataclasses
import functools
import json
import logging
import math
import os
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from navgym.body.drives import DRIVES
from navgym.body.state import Aims, resting_bodies
from navgym.controllers import Team
from navgym.controllers.protocol import ObservationFunction
from navgym.errors import NavgymError
from navgym.files import guarding_inputs, write_atomically
from navgym.level.barriers import compile_edges
from navgym.level.edges import Edges, Stop
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.simulation import Simulation
from navgym.world.fan import CHANNELS
from navgym.world.history import CHANGE_READING
from navgym.world.observation import FAN_READING, OWN_FEATURES
from navgym.world.raycast.fan_kernels import sweep_fans
from navgym_agents.loading import load_learned
from navgym_agents.policy.policy import Policy
from navgym_agents.policy.user_network import UserNetwork

FORMAT = 1
EXTRA = ("onnx", "onnxscript", "onnxruntime")
EXPORTER_OPSET = 18  # the oldest that torch writes
OPSET, IR_VERSION = 15, 8  # the newest that Unity's Sentis 1.2 and the onnxruntime of Godot RL Agents load
TOLERANCE = 1e-5
TIES = 1  # where a scorer's two best choices tie, rounding picks between them
TEST_VECTORS = 4

TURNING_ONLY = "speed = max_speed; turn rate = max_turn_rate * action[0], counter-clockwise"
SHIELD = (
    "This file holds a shield. Along each heading, a step and the braking after it use at most 0.49 of the first "
    "channel's distance."
)
MEMORY = "{} numbers for each bot: zeros at the start of a trip, and then the last call's next_memory"
ARC_ORDER = "for each of `channels` one reading per arc, then `features`; navgym/robot/arc_table.py defines the arcs"
ARC_SHIELD = "This file holds a shield. The action follows one arc, and is at most that arc's `speed` and `turn`."
SCENE = (
    "In the world's frame. The bot has a position, heading, velocity and turn_rate, and its last_command is a velocity "
    "or else (speed, turn rate). walls are segments [[x, y], [x, y]]; bodies are discs [x, y, radius, vx, vy]. "
    "`distances` is the raw fan, one list per channel, and `command` what the action means, in last_command's form. "
    "A max_acceleration of null is unlimited."
)


@guarding_inputs()
def export_onnx(source: Any, path: str | os.PathLike[str]) -> float:
    """Write the policy to `path`, and return how far its actions there and in numpy differ from torch's."""
    if missing := [name for name in EXTRA if find_spec(name) is None]:
        raise NavgymError(f"Exporting needs {', '.join(missing)}; install with: pip install '.[export]' in the clone.")
    if Path(path).suffix.lower() != ".onnx":
        raise NavgymError(f"The file to write must end in .onnx, not {Path(path).name!r}.")
    policy = load_learned(source)
    import onnx
    import onnxruntime
    import torch

    from navgym_training.export.torch_module import load_torch

    network = load_torch(policy)
    sizes, rng = {"observation": len(policy.mean), "memory": policy.memory_size}, np.random.default_rng(0)
    inputs = {name: rng.uniform(0, 1, (256, size)).astype(np.float32) for name, size in sizes.items() if size}
    tensors, batch = tuple(map(torch.from_numpy, inputs.values())), torch.export.Dim("batch")
    with _quiet_exporter():
        program: Any = torch.onnx.export(
            network,
            tensors,
            input_names=list(inputs),
            output_names=["action", "next_memory"][: len(inputs)],
            dynamic_shapes=tuple({0: batch} for _ in inputs),
            opset_version=EXPORTER_OPSET,
            external_data=False,
            dynamo=True,
            verbose=False,
        )
    model = program.model_proto
    if not isinstance(policy.network, UserNetwork):  # whose layers may have no older form
        model = onnx.version_converter.convert_version(model, OPSET)
    model.ir_version = IR_VERSION
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # newer than that version, and they hold the paths of this computer
    for node in [] if isinstance(policy.network, UserNetwork) else graph.node:  # the converter leaves this behind
        for attribute in [each for each in node.attribute if each.name == "noop_with_empty_axes"]:
            node.attribute.remove(attribute)
    onnx.checker.check_model(model)
    onnx.helper.set_model_props(model, {"navgym": json.dumps(describe(policy), allow_nan=False)})
    content = model.SerializeToString()

    expected = (network(*tensors)[0] if policy.memory_size else network(*tensors)).detach().numpy()
    exported = onnxruntime.InferenceSession(content).run(None, inputs)[0]
    differences = np.abs(np.array([exported, policy(*inputs.values())]) - expected).max(axis=(0, 2))
    difference = float(np.sort(differences)[-1 - TIES])
    if not difference <= 100 * TOLERANCE:  # more than rounding explains
        raise NavgymError(f"The exported actions differ from torch's by {difference:.1e}; upgrade onnx and onnxscript.")
    write_atomically(path, content)
    return difference


def describe(policy: Policy) -> dict[str, Any]:
    """All that is needed to feed the network and to use its answer, with worked examples."""
    fan, rng = policy.fan, np.random.default_rng(0)
    described: dict[str, Any] = {
        "format": FORMAT,
        "units": "metres, seconds and radians, except the fan's fov in degrees",
        "body": policy.body,
        "network": policy.network.kind,
        "shield": SHIELD if policy.shield else None,
        "memory": MEMORY.format(policy.memory_size) if policy.memory_size else None,
        "frame": DRIVES[policy.drive].frame,
        "fan": dataclasses.asdict(fan) | {"angles": fan.angles.tolist()},
        "observation": {
            "size": len(policy.mean),
            "order": "for each of `channels` one reading per angle of the fan, then any `changes`, then `features`",
            "channels": [{"name": name, "meaning": CHANNELS[name]} for name in fan.kind.channels],
            "reading": FAN_READING,
            "changes": CHANGE_READING if fan.history > 1 else None,
            "features": [{"name": name, "meaning": meaning} for name, meaning in OWN_FEATURES.items()],
        },
        "action": DRIVES[policy.drive].action if policy.action_size == 2 else TURNING_ONLY,
    }
    if fan.kind.follows_arcs:
        described["observation"] |= {"order": ARC_ORDER, "reading": "as each channel says"}
        arcs = {"shield": ARC_SHIELD if policy.shield else None, "fan": dataclasses.asdict(fan)}
        return described | arcs | {"test_vectors": _arc_test_vectors(policy)}
    vectors = [_test_vector(policy, _random_scene(policy, rng)) for _ in range(TEST_VECTORS)]
    return described | {"scene": SCENE, "test_vectors": vectors}


def _arc_test_vectors(policy: Policy) -> list[dict[str, Any]]:
    scenario = make_scenario("circle-crossing", robot="jackal")
    simulation, every = (
        Simulation(CasePool(scenario.cases("train", range(TEST_VECTORS))), TEST_VECTORS),
        np.arange(TEST_VECTORS),
    )
    simulation.reset(every, every)
    observations = dataclasses.replace(simulation.robots, fan=policy.fan).observation
    return [{"observation": each.tolist(), "action": policy(each).tolist()} for each in observations]


def _random_scene(policy: Policy, rng: np.random.Generator) -> dict[str, Any]:
    """A bot in a room with three others."""
    body, turns = policy.body, DRIVES[policy.drive].turns
    speed, heading = body["speed"], rng.uniform(-math.pi, math.pi)
    velocity = rng.uniform(0, speed) * np.array([math.cos(heading), math.sin(heading)])
    corners = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) * rng.uniform(3.5, 4.5, (4, 2))
    places = rng.uniform(1.5, 2.5, 3) * np.exp(1j * (rng.uniform(0, math.tau) + np.array([0, 2, 4])))
    position, waypoint = rng.uniform(-0.3, 0.3, 2), rng.uniform(-3, 3, 2)
    command = rng.uniform(0, 0.7, 2) * (speed, body["turn_rate"] if turns else speed)
    return {
        "radius": body["radius"],
        "max_speed": speed,
        "max_acceleration": body["acceleration"],
        "max_turn_rate": body["turn_rate"],
        "dt": body["dt"],
        "position": position.tolist(),
        "heading": heading,
        "velocity": velocity.tolist(),
        "turn_rate": rng.uniform(-1, 1) * body["turn_rate"] * turns,
        "last_command": command.tolist(),
        "waypoint": waypoint.tolist(),
        "remaining": math.dist(position, waypoint) + rng.uniform(0, 5),
        "walls": np.stack([corners, np.roll(corners, -1, axis=0)], axis=1).tolist(),
        "bodies": [[at.real, at.imag, 0.3, *(speed * rng.uniform(-0.7, 0.7, 2)).tolist()] for at in places.tolist()],
    }


def _test_vector(policy: Policy, scene: dict[str, Any]) -> dict[str, Any]:
    """The scene, with what the code that trained the policy makes of it."""
    others = np.array(scene["bodies"])
    bodies = resting_bodies(1, 1 + len(others))
    bodies.present[:] = bodies.active[:] = True
    bodies.position[0, 1:], bodies.radius[0, 1:], bodies.velocity[0, 1:] = others[:, :2], others[:, 2], others[:, 3:]
    for name in ("position", "heading", "velocity", "turn_rate", "radius", "max_speed", "max_turn_rate"):
        getattr(bodies, name)[0, 0] = scene[name]
    bodies.max_acceleration[0, 0], bodies.dt[0] = scene["max_acceleration"] or math.inf, scene["dt"]
    bodies.commands[0, 0, 0] = scene["last_command"]
    aims = Aims(np.full(bodies.position.shape, scene["waypoint"]), np.full(bodies.radius.shape, scene["remaining"]))
    walls = compile_edges([Edges(Stop.WALL, np.array(scene["walls"]))])
    sweep = functools.partial(sweep_fans, 0, 1, bodies, walls)
    traits: dict[str, Any] = {"fan": policy.fan, "drive": policy.drive, "action_size": policy.action_size}
    team = Team(bodies=bodies, aims=aims, barriers=walls, sweep=sweep, first=0, count=1, **traits)
    team.face_waypoints(bodies.active)
    observation = team.observation
    team.control(ObservationFunction(policy))
    return {
        "scene": scene,
        "distances": team.distances[0, 0].tolist(),
        "observation": observation[0].tolist(),
        "action": policy(observation)[0].tolist(),
        "command": bodies.commands[0, 0, 0].tolist(),
    }


@contextlib.contextmanager
def _quiet_exporter() -> Iterator[None]:
    """torch's exporter warns about packages that this network has no use for."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logger.setLevel(level)
