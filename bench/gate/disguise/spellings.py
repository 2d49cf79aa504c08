"""Other names for what the cases import."""

MODULES = {
    "torch": ("th", "pt"),
    "torch.nn": ("layers_", "tnn"),
    "torch.nn.functional": ("fn", "funcs"),
    "torch.optim": ("solvers",),
    "lightning": ("lit",),
    "lightning.pytorch": ("lit",),
    "numpy": ("onp", "npy"),
    "jax": ("jx",),
    "jax.numpy": ("xp",),
    "flax.linen": ("fl", "layers_"),
    "flax.nnx": ("nx",),
    "optax": ("ox",),
    "keras": ("ks",),
    "keras.layers": ("kl", "layers_"),
    "keras.ops": ("kops",),
    "tensorflow": ("tflow",),
    "tensorflow.keras.layers": ("kl", "layers_"),
}

# Each exists in every release. Importing one that does not would move a case's bug to the import.
MEMBERS = {
    "torch.cat": ("join_",),
    "torch.nn.Module": ("Part",),
    "torch.nn.Linear": ("Affine",),
    "torch.nn.Conv2d": ("Filter2d",),
    "torch.nn.Sequential": ("Chain",),
    "torch.nn.CrossEntropyLoss": ("Criterion",),
    "torch.nn.functional.dropout": ("thin_out",),
    "torch.nn.functional.cross_entropy": ("xent",),
    "torch.utils.data.DataLoader": ("Batches",),
    "numpy.zeros": ("blank",),
    "jax.numpy.concatenate": ("join_",),
    "flax.linen.Dense": ("Affine",),
    "flax.nnx.Linear": ("Affine",),
    "keras.layers.Dense": ("Affine",),
    "keras.layers.Conv2D": ("Filter2d",),
    "tensorflow.keras.layers.Dense": ("Affine",),
}

LIBRARIES = {module.split(".")[0] for module in MODULES}
