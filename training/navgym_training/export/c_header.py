"""A policy as one C99 header: the files of c/, and its weights."""

import numpy as np

from navgym.pipeline import Filtered
from navgym.world.fan import Fan
from navgym_agents.policy.networks import Mlp
from navgym_training.export.standalone import FORMAT, OnlyBody, number_lines, only_body, source_parts

IMPLEMENTATION = "#if defined(NAVGYM_IMPLEMENTATION) && !defined(NG_IMPLEMENTED)\n#define NG_IMPLEMENTED\n"


def c_header(runner: Filtered) -> str:
    sensing = ("member", "view", "observation", "history", runner.network.kind, "policy")
    steering = ("arrival", "guard", "joint_step", "dodge", "shield", "crowd", "bot")
    tracing = ("queries", "ground", "tracing", "survey", "trace_bot")
    types, *calls = source_parts("c", "header.h", "crowd_header.h", "trace_header.h")
    header = "\n".join([types, _past_fans(runner.fan), "".join(calls)])
    basics = source_parts("c", "geometry.c", "layers.c")
    code = source_parts("c", *(f"{name}.c" for name in (*sensing, *steering, *tracing)))
    parts = [header, f"#define NAVGYM_FORMAT {FORMAT}\n", IMPLEMENTATION, *basics, _settings(runner), *_weights(runner)]
    return "\n".join([*parts, *code, "#endif /* NAVGYM_IMPLEMENTATION */\n"])


def _past_fans(fan: Fan) -> str:
    """A member has room for as many fans as the policy reads."""
    return f"#define NAVGYM_HISTORY {fan.history}\n#define NAVGYM_KEPT_RAYS {fan.rays if fan.history > 1 else 1}\n"


def _settings(runner: Filtered) -> str:
    fan, network = runner.fan, runner.network
    settings: dict[str, object] = {
        "RAYS": fan.rays,
        "RANGE": float(fan.range),
        "CHANNELS": fan.channels,
        "SWEEPS_BODY": int(fan.kind.sweeps_body),
        "IS_FULL_CIRCLE": int(fan.fov == 360),
        "SHIELD": int(runner.shield),
        "BRAKE": int(runner.brake),
        "LAYERS": len(network.layers),
        "WIDEST": max(max(weight.shape) for weight, _ in network.layers),
    }
    if isinstance(network, Mlp):
        settings["ACTIVATION"] = f"NG_{network.activation.upper()}"
        settings |= {"SQUASH": int(bool(network.squash)), "INPUT_LIMIT": float(network.input_limit or 0)}
    body = ", ".join(map(str, only_body(runner) or OnlyBody(0, 0, 0, 0)))
    return (
        "/* Generated from the policy. */\n\n"
        + "".join(f"#define NG_{name} {value}\n" for name, value in settings.items())
        + "\n/* The body that it was trained with, or zeros if it met many. */\n"
        + f"static const navgym_body ng_only_body = {{{body}}};\n"
    )


def _weights(runner: Filtered) -> list[str]:
    network = runner.network
    arrays = {"directions": runner.fan.directions.T, "mean": runner.mean, "scale": runner.scale} | network.tensors()
    parts = [
        f"static const float ng_{name.replace('.', '_')}[] = {{\n{number_lines(array, '    ', '{}f'.format)}\n}};\n"
        for name, array in arrays.items()
    ]
    layers = "".join(f"    {_layer(f'layer{index}', weight)},\n" for index, (weight, _) in enumerate(network.layers))
    parts.append(f"static const ng_layer ng_layers[NG_LAYERS] = {{\n{layers}}};\n")
    if not isinstance(network, Mlp):
        parts.append(f"static const ng_layer ng_context = {_layer('context', network.context[0])};\n")
    return parts


def _layer(name: str, weight: np.ndarray) -> str:
    return f"{{{weight.shape[1]}, {weight.shape[0]}, ng_{name}_weight, ng_{name}_bias}}"
