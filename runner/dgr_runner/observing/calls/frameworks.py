"""How a witness gets each framework's models ready for the laws, and what they hold."""

from __future__ import annotations

import sys
from typing import Any

from dgr_runner.opaque import Model

WAKES = "# a layer that starts at zero would hide what is behind it"
NOISE = "np.random.normal(0, 0.1, weight.shape).astype('float32')"


class NoFramework:
    """For a function, or a method of an object that is no model. The model of the others is named `it`."""

    base = ""  # `module:name` of the class of its models
    imports: tuple[str, ...] = ()
    entry = "__call__"
    parts = "[it]"
    weights = "[]"
    modes: tuple[str, ...] = ()  # the attributes and arguments that tell training from evaluation

    def owns(self, value: object) -> bool:
        module, _, name = self.base.partition(":")
        return isinstance(value, getattr(sys.modules.get(module), name, ()))

    def calling(self, callee: str) -> list[str]:
        """Steps that define `call`, in eval mode."""
        return ["def call(**changed):", f"    return {callee}(**{{**given, **changed}})"]

    def variables(self, part: Model) -> dict[str, Any]:
        """The arrays of its own that no gradient moves."""
        return {}

    def value(self, variable: Any) -> Any:
        return variable

    def assign(self, variable: Any, value: Any) -> None:
        variable[...] = value


class _Torch(NoFramework):
    base = "torch.nn:Module"
    imports = ("import torch",)
    entry = "forward"
    parts = "it.modules()"
    weights = "[*it.parameters(), *it.buffers()]"
    modes = ("training",)

    def calling(self, callee: str) -> list[str]:
        return [
            *super().calling(callee),
            "it.eval().requires_grad_(False)",
            f"for weight in it.parameters():  {WAKES}",
            "    if not weight.any():",
            "        weight.normal_(0, 0.1)",
        ]

    def variables(self, part: Model) -> dict[str, Any]:
        return dict(part.named_buffers(recurse=False))

    def assign(self, variable: Any, value: Any) -> None:
        variable.data = variable.new_tensor(value)


class _Keras(NoFramework):
    base = "keras.layers:Layer"
    entry = "call"
    parts = "it._flatten_layers()"
    weights = "it.weights"
    modes = ("training", "trainable", "built")

    def calling(self, callee: str) -> list[str]:
        return [
            *super().calling(callee),
            "call()",
            f"for weight in it.trainable_weights:  {WAKES}",
            "    if not weight.numpy().any():",
            f"        weight.assign({NOISE})",
        ]

    def variables(self, part: Model) -> dict[str, Any]:
        return {name: it for name, it in vars(part).items() if any(it is each for each in part.non_trainable_weights)}

    def value(self, variable: Any) -> Any:
        return variable.numpy()

    def assign(self, variable: Any, value: Any) -> None:
        variable.assign(value)


class _Nnx(NoFramework):
    base = "flax.nnx:Module"
    imports = ("import jax", "from flax import nnx")
    parts = "[part for _, part in nnx.iter_graph(it) if isinstance(part, nnx.Module)]"
    weights = "jax.tree_util.tree_leaves(nnx.state(it))"
    modes = ("deterministic", "use_running_average")

    def calling(self, callee: str) -> list[str]:
        return [*super().calling(callee), "it.eval()", f"nnx.update(it, {_woken('nnx.state(it, nnx.Param)')})  {WAKES}"]

    def variables(self, part: Model) -> dict[str, Any]:
        nnx = sys.modules["flax.nnx"]
        held = vars(part).items()
        return {name: it for name, it in held if isinstance(it, nnx.Variable) and not isinstance(it, nnx.Param)}

    def value(self, variable: Any) -> Any:
        return variable.value

    def assign(self, variable: Any, value: Any) -> None:
        variable.value = sys.modules["jax"].numpy.asarray(value)


class _Linen(NoFramework):
    """With no keys and nothing mutable, `apply` refuses a call in training mode."""

    base = "flax.linen:Module"
    imports = ("import jax",)
    weights = "jax.tree_util.tree_leaves(variables)"

    def calling(self, callee: str) -> list[str]:
        method = callee.partition(".")[2] or self.entry
        params = "variables.get('params', {})"
        return [
            f"variables = dict(it.init(jax.random.PRNGKey(0), **given, method={method!r}))",
            f"variables['params'] = {_woken(params)}  {WAKES}",
            "def call(**changed):",
            f"    return it.apply(variables, **{{**given, **changed}}, method={method!r})",
        ]


def _woken(tree: str) -> str:
    return f"jax.tree_util.tree_map(lambda weight: weight if np.any(np.asarray(weight)) else weight + {NOISE}, {tree})"


KERAS, NONE = _Keras(), NoFramework()


def framework_of(value: object) -> NoFramework:
    """Keras comes first, since on that backend its layers are PyTorch's modules too."""
    return next((each for each in (KERAS, _Torch(), _Nnx(), _Linen()) if each.owns(value)), NONE)
