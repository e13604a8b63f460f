"""A policy as one JavaScript module: the files of js/, and its weights."""

import json
from typing import Any

import numpy as np

from navgym.pipeline import Filtered
from navgym_agents.policy.networks import Mlp
from navgym_training.export.standalone import FORMAT, number_lines, only_body, source_parts


def js_module(runner: Filtered) -> str:
    sensing = ("geometry", "input", "member", "view", "observation", "history", runner.network.kind, "policy")
    steering = ("arrival", "guard", "joint_step", "dodge", "shield", "party", "crowd", "bot")
    tracing = ("queries", "ground", "tracing", "survey", "trace_bot")
    header, *code = source_parts("js", *(f"{name}.js" for name in ("header", *sensing, *steering, *tracing)))
    start = f"export const FORMAT = {FORMAT};\nconst POLICY = trainedPolicy();\n"
    weights = "// Generated from the policy. A layer's weights go row after row, one row for each output.\n\n"
    weights += f"function trainedPolicy() {{\n  return {_literal(_policy(runner), '  ')};\n}}\n"
    return "\n".join([header, start, *code, weights])


def _policy(runner: Filtered) -> dict[str, Any]:
    fan, network, body = runner.fan, runner.network, only_body(runner)
    if isinstance(network, Mlp):
        own = {"activation": network.activation, "squash": bool(network.squash), "inputLimit": network.input_limit}
    else:
        own = {"context": _layer(network.context)}
    return {
        "range": float(fan.range),
        "channels": fan.channels,
        "history": fan.history,
        "sweepsBody": fan.kind.sweeps_body,
        "isFullCircle": fan.fov == 360,
        "shield": runner.shield,
        "brake": runner.brake,
        "onlyBody": body and body._asdict(),
        **own,
        "directions": fan.directions.T,
        "mean": runner.mean,
        "scale": runner.scale,
        "layers": [_layer(layer) for layer in network.layers],
    }


def _layer(layer: tuple[np.ndarray, np.ndarray]) -> dict[str, np.ndarray]:
    return {"weight": layer[0], "bias": layer[1]}


def _literal(value: Any, indent: str) -> str:
    inner = indent + "  "
    if isinstance(value, np.ndarray):
        return f"new Float32Array([\n{number_lines(value, inner)}\n{indent}])"
    if isinstance(value, dict):
        return (
            "{\n" + "".join(f"{inner}{key}: {_literal(each, inner)},\n" for key, each in value.items()) + indent + "}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(_literal(each, indent) for each in value) + "]"
    return json.dumps(value)
