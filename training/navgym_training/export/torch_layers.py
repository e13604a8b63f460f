"""Reading the layers of an MLP out of any torch module, by tracing what its `forward` does."""

import copy
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import fx

from navgym.errors import NavgymError

# Operations by their names in lower case, without underscores.
AFFINE = {"linear", "matmul", "add", "sub", "mul", "div", "truediv", "neg", "batchnorm1d"}
NO_CHANGE = {"identity", "flatten", "dropout", "float", "contiguous"}
CLAMPS = {"hardtanh", "clamp", "clip"}

Layer = tuple[np.ndarray, np.ndarray]


class TracedMlp(NamedTuple):
    layers: tuple[Layer, ...]
    activation: str
    squash: bool  # it ends in tanh


def trace_mlp(module: torch.nn.Module, inputs: int, activations: Iterable[str]) -> TracedMlp:
    """Affine steps in a row become one layer. Anything but those and one of the `activations` is refused by name."""
    known = {name.replace("_", ""): name for name in activations}
    graph = _traced(module)
    runner, layers, used = fx.Interpreter(graph), list[Layer](), list[str]()
    # The images of 0 and of each unit vector, which fix the affine map since the last activation.
    points, last, chain = _basis(inputs), None, set[fx.Node]()
    for node in graph.graph.nodes:
        sources = [source for source in node.all_input_nodes if source in chain]
        if node.op == "placeholder" and last is None:
            pass
        elif not sources and node.op != "output":
            runner.env[node] = _run(runner, node, inputs)  # a constant
            continue
        elif sources != [last] or (node.op == "output" and node.args[0] is not last):
            raise NavgymError("Cannot convert a network that branches, as with a skip connection or two outputs.")
        elif node.op == "output" or (name := _plain_name(graph, node)) in NO_CHANGE:
            pass
        elif name in AFFINE:
            points = _run(runner, node, inputs)
        elif name in known and _acts_as(runner, node, known[name]):
            layers.append(_layer(points))
            used.append(known[name])
            points = _basis(points.shape[1])
        elif name in CLAMPS and _is_final_clamp(runner, node):
            pass
        elif name in CLAMPS and set(used) <= {"relu"} and (bounds := _bounds(runner, node)):
            layers.append(_layer(torch.cat([points - bound for bound in bounds], 1)))
            used.append("relu")
            above_low, above_high = _basis(2 * points.shape[1]).chunk(2, 1)
            points = bounds[0] + above_low - above_high
        else:
            raise NavgymError(
                f"Cannot convert {_described(graph, node)}. A policy file holds Linear layers, with one of "
                f"{', '.join(known.values())} between them, and a tanh or a clamp at the end."
            )
        runner.env[node], last = points, node
        chain.add(node)

    squash = used[-1:] == ["tanh"] and torch.equal(points, _basis(points.shape[1]))
    hidden = sorted(set(used[:-1] if squash else used))
    if len(hidden) > 1:
        raise NavgymError(f"Cannot convert a mix of {' and '.join(hidden)}: a policy file has one kind of activation.")
    return TracedMlp(tuple(layers if squash else [*layers, _layer(points)]), [*hidden, "relu"][0], squash)


def _traced(module: torch.nn.Module) -> fx.GraphModule:
    try:
        # Within a Sequential, a module that is itself one of torch's layers stays whole.
        graph = copy.deepcopy(fx.symbolic_trace(torch.nn.Sequential(module))).cpu().double().eval()
    except Exception as error:  # tracing runs the user's forward, which may raise anything
        raise NavgymError(
            f"Cannot convert {type(module).__name__}, as its forward is no fixed chain: {error}"
        ) from error
    graph.graph.eliminate_dead_code()
    return graph


def _run(runner: fx.Interpreter, node: fx.Node, inputs: int) -> Any:
    try:
        with torch.no_grad():
            return runner.run_node(node)
    except (RuntimeError, TypeError) as error:
        raise NavgymError(
            f"{_described(runner.module, node)} does not fit observations of {inputs} numbers; "
            "repeat the options that the network was trained with."
        ) from error


def _acts_as(runner: fx.Interpreter, node: fx.Node, function: str) -> bool:
    """Whether it has the default settings of torch's function: a policy file keeps no slope, alpha or bounds."""
    source = node.all_input_nodes[0]
    probe = torch.linspace(-3, 3, 8, dtype=torch.float64)[:, None].repeat(1, runner.env[source].shape[1])
    runner.env[source] = probe.clone()
    return torch.allclose(runner.run_node(node), getattr(torch.nn.functional, function)(probe))


def _is_final_clamp(runner: fx.Interpreter, node: fx.Node) -> bool:
    return all(user.op == "output" for user in node.users) and _acts_as(runner, node, "hardtanh")


def _bounds(runner: fx.Interpreter, node: fx.Node) -> tuple[float, float] | None:
    """Those of a clamp that has the same two for every unit. It is then low + relu(x - low) - relu(x - high)."""
    source = node.all_input_nodes[0]
    ends = torch.tensor([[-torch.inf], [torch.inf]], dtype=torch.float64)
    runner.env[source] = ends.repeat(1, runner.env[source].shape[1])
    bounds = runner.run_node(node).unique(dim=1)
    return (float(bounds[0]), float(bounds[1])) if bounds.numel() == 2 and bounds.isfinite().all() else None


def _basis(size: int) -> torch.Tensor:
    return torch.cat([torch.zeros(1, size), torch.eye(size)]).double()


def _layer(points: torch.Tensor) -> Layer:
    weight, bias = (points[1:] - points[0]).T, points[0]
    return weight.float().contiguous().numpy(), bias.float().numpy()


def _plain_name(graph: Any, node: fx.Node) -> str:
    target = type(graph.get_submodule(node.target)) if node.op == "call_module" else node.target
    return str(getattr(target, "__name__", target)).lower().replace("_", "")


def _described(graph: Any, node: fx.Node) -> str:
    if node.op == "call_module":
        layer = graph.get_submodule(node.target)
        return f"the layer {type(layer).__name__}({layer.extra_repr()})"
    return f"the operation {getattr(node.target, '__name__', node.target)}"
