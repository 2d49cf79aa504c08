"""How each library spells a made-up array."""

from __future__ import annotations

from dgr_runner.solving.use import Array, Code, Library

PACKAGES: dict[Library, tuple[str, ...]] = {
    "jax": ("jax", "jaxlib", "flax", "optax", "haiku", "chex"),
    "tensorflow": ("tensorflow", "tf_keras"),
    "torch": ("torch", "torchvision", "lightning", "pytorch_lightning"),
    "numpy": ("numpy", "keras"),
}
FROM_NUMPY = {"numpy": "{}", "jax": "jnp.asarray({})", "tensorflow": "tf.constant({})"}


def library_of(module: str) -> Library | None:
    return next((library for library, names in PACKAGES.items() if module.partition(".")[0] in names), None)


def code_of(array: Array) -> Code:
    if array.library == "torch":
        text, kind = _spelled(array, "torch", "torch")
        return Code(text if kind == array.dtype else f"{text}.to(torch.{array.dtype})", array=array)
    text, _ = _spelled(array, "np", "np.random")
    return Code(FROM_NUMPY[array.library].format(f"{text}.astype({array.dtype!r})"), array=array)


def _spelled(array: Array, module: str, draws: str) -> tuple[str, str]:
    """With the type that it has in torch."""
    axes = ", ".join(array.shape) or "1"
    shape = f"({axes}{',' * (len(array.shape) < 2)})"
    if array.fill == "lengths":
        return f"({array.high} - {module}.arange({array.shape[0]})).clip(1)", "int64"
    if array.fill == "boxes":
        return f"({draws}.rand({axes}) * 8 + {module}.arange(4) // 2 * 16)", "float32"
    if array.fill == "causal":
        return f"{module}.tril({module}.ones({shape}))", "float32"
    if array.fill:
        # Real padding: a mask of all ones takes shortcuts past the code that applies it.
        last = array.shape[-1]
        kept = f"{module}.arange({last}) {'>=' if array.fill == 'padding' else '<'} {last} - 2"
        return f"{module}.tile({kept}, ({', '.join([*array.shape[:-1], '1'])},))", "bool"
    if array.dtype.startswith(("int", "uint", "bool")):
        return f"{draws}.randint(0, {array.high}, {shape})", "int64"
    return f"{draws}.rand({axes})", "float32"
