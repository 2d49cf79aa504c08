"""Small real objects of the common libraries, for an argument whose type, attributes or name ask for one."""

from __future__ import annotations

import functools
import sys
from dataclasses import dataclass
from typing import Any

from dgr_runner.names import vocabulary
from dgr_runner.names.words import Names
from dgr_runner.solving.arrays import library_of
from dgr_runner.solving.use import Library

ROWS = "torch.utils.data.TensorDataset(torch.rand(length, width), torch.randint(0, 2, (length,)))"
CLASSIFIER = "torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())"
FUNCTION = Names("^(f|fn|fun|func|function|closure|callback|objective)$", "(fn|fun|func)$")


@dataclass(frozen=True)
class Stock:
    kind: str  # `module:name` of its class, or of one that has its attributes
    text: str
    names: Names
    fields: tuple[str, ...] = ()  # attributes that only an instance has

    @property
    def cls(self) -> Any:
        """Nothing unless the project has loaded its library."""
        module, _, name = self.kind.partition(":")
        return functools.reduce(
            lambda holder, word: getattr(holder, word, None), name.split("."), sys.modules.get(module)
        )


def _of_gym(package: str) -> list[Stock]:
    box = f"{package}.spaces.Box(-1, 1, (4,))"
    spaces = ("observation_space", "action_space")
    return [
        Stock(f"{package}:spaces.Box", box, Names("space$"), ("low", "high", "dtype")),
        Stock(f"{package}:spaces.Discrete", f"{package}.spaces.Discrete(4)", Names("space$"), ("n", "dtype")),
        Stock(f"{package}:Env", f"{package}.make('Pendulum-v1')", Names("envs?$"), spaces),
        Stock(f"{package}:Env", f"{package}.make('CartPole-v1')", Names("envs?$"), spaces),
    ]


STOCK = [
    Stock("torch:nn.Linear", "model", vocabulary.LAYER, ("weight", "bias", "training")),
    Stock("torch:nn.Sequential", CLASSIFIER, vocabulary.MODEL, ("training",)),
    Stock("torch:optim.SGD", "optimizer", Names("^(opt|optim|optimi[sz]er)$"), ("param_groups", "state", "defaults")),
    Stock("torch:nn.ParameterList", "list(model.parameters())", Names("(params|parameters)$")),
    Stock(
        "torch:optim.lr_scheduler.StepLR",
        "torch.optim.lr_scheduler.StepLR(optimizer, 1)",
        Names("sched(uler)?$"),
        ("optimizer", "last_epoch"),
    ),
    Stock("torch:nn.CrossEntropyLoss", "torch.nn.CrossEntropyLoss()", Names("criterion", "loss (fn|func)")),
    Stock(
        "torch:utils.data.DataLoader",
        f"torch.utils.data.DataLoader({ROWS}, batch)",
        Names("(data)?loader$"),
        ("dataset", "batch_size", "sampler"),
    ),
    Stock("torch:utils.data.TensorDataset", ROWS, Names("dataset$")),
    Stock("torch:device", "torch.device('cpu')", vocabulary.DEVICE),
    Stock("torch:dtype", "torch.float32", vocabulary.DTYPE),
    Stock("jax:Array", "key", vocabulary.RANDOM_KEY),
    Stock("jax:Array", "{'w': jnp.ones((width, width))}", Names("^(params|grads|updates)$")),
    Stock("optax:GradientTransformation", "optax.sgd(0.1)", Names("^(tx|opt|optim|optimi[sz]er)$")),
    Stock("numpy:random.RandomState", "np.random.RandomState(0)", Names("^(rng|random state)$")),
    Stock("PIL.Image:Image", "Image.new('RGB', (side, side), 'gray')", Names("^(img|image|pic)$"), ("size", "mode")),
    Stock(
        "pandas:DataFrame",
        "pd.DataFrame(np.random.rand(length, 2), columns=['a', 'b'])",
        Names("df$", "(data ?)?frame$"),
    ),
    *_of_gym("gymnasium"),
    *_of_gym("gym"),
    Stock("logging:Logger", "logging.getLogger()", Names("logger$")),
    Stock("builtins:str", "tempfile.mkdtemp()", Names("(dir|directory|folder|root)$")),
    Stock("builtins:str", "os.path.join(tempfile.mkdtemp(), 'file')", Names("(?<!drop )path$", "file(name)?$")),
    Stock("pathlib:Path", "Path(tempfile.mkdtemp())", Names("(dir|directory|folder|root|path)$")),
    Stock("builtins:str", "'a b'", Names("(text|sentence|name|key|prompt)$")),
    Stock("types:FunctionType", "lambda x=None, *_, **__: x", FUNCTION),
    Stock("types:FunctionType", "lambda x, *_, **__: (x**2).sum()", FUNCTION),
    Stock("builtins:list", "[]", Names("list$")),
]


def stock_for(name: str, types: list[Any], attributes: set[str], library: Library) -> tuple[list[str], list[str]]:
    """Those that the annotation or the name asks for, and those that only have the attributes."""
    asked, fitting = [], []
    for each in STOCK:
        cls = each.cls if library_of(each.kind.partition(":")[0]) in (None, "numpy", library) else None
        if not isinstance(cls, type) or not all(word in each.fields or hasattr(cls, word) for word in attributes):
            continue
        is_typed = any(kind not in (object, str) and kind in cls.__mro__ for kind in types)
        if name in each.names or (is_typed and not each.kind.startswith(("jax", "builtins"))):
            asked.append(each.text)
        elif attributes:
            fitting.append(each.text)
    return asked, fitting
