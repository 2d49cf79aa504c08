"""What to read of each library, and the facts that its objects do not state about themselves."""

from __future__ import annotations

import re

LIBRARIES = (
    "torch", "torchvision", "numpy", "transformers", "lightning", "pytorch_lightning",
    "tensorflow", "keras", "jax", "flax", "optax",
)  # fmt: skip

# `tf.keras` is a view of whichever Keras is installed, so its facts go by the release of Keras.
EXTRA_ROOTS = {"keras": {"tensorflow.keras": ("keras._tf_keras.keras", "keras.api._v2.keras")}}
LINKS = {"tensorflow": {"keras": "tensorflow.keras"}}

# Modules that are recorded as present, with nothing said about their contents: internals, scripts, and those whose
# contents depend on the build or the hardware.
_UNREAD = re.compile(
    r"""
    .*\.(_\w*|tests?|testing_utils|conftest|setup|cli|commands|demos|examples|benchmarks?|convert_\w+|\w+_test)$
    | torch\.(ao\.\w+\.\w+|onnx\.\w+|fx\.\w+|export\.\w+|distributed\.\w+\.\w+|distributed\.(rpc|elastic|autograd)
        |ops|classes|contrib|package|include|lib|bin|share|version|utils\.(bottleneck|model_dump|hipify|viz))$
    | torchvision\.(prototype|version)$
    | numpy\.(core|distutils|f2py|array_api|doc|matlib|compat)$
    | transformers\.(models\.(?!(auto|bert|gpt2|llama|t5|vit)\b)\w+|(integrations|quantizers|pipelines)\.\w+
        |kernels|agents|tools|sagemaker|.*dummy_\w+|.*_(tf|flax)_\w+|onnx|exporters)$
    | lightning\.(app|data|store)$
    | tensorflow\.(v2|python|core|compiler|tools|tsl|include|security|dtensor|estimator|raw_ops
        |lite\.(?!experimental)\w+|compat\.v2
        |compat\.v1\.(compat|keras|estimator|raw_ops|layers|nn\.rnn_cell|lite|flags|app))$
    | keras\.(src|api|protobuf)$
    | jax\.(experimental\.\w+|extend|interpreters\.\w+|lib\.\w+|tools|collect_profile)$
    """,
    re.VERBOSE,
)
_READ_ANYWAY = re.compile(r"torch\.(_utils|utils\.data\._utils)$")


def is_read(module: str) -> bool:
    return bool(_READ_ANYWAY.match(module)) or not _UNREAD.match(module)


# Modules with a `__getattr__` whose every name can be found: in `dir`, in their source or among the keys of their
# dictionaries. Any other such module may forward names from elsewhere, so nothing is known to be missing from it.
ENUMERABLE = re.compile(
    r"(torch|torchvision[\w.]*|numpy(\.lib)?|transformers(\.[\w.]+)?|tensorflow(\.[\w.]+)?|keras[\w.]*"
    r"|jax[\w.]*|flax\.\w+|optax)$"
)

# Suffixes that a lazy module still accepts on the names that it lists.
ALIAS_SUFFIXES = {"transformers": {"Tokenizer": "Fast", "ImageProcessor": "Fast"}}

# Imported before reading, so that the methods which they add to Tensor are known as those of a subclass.
SUBCLASS_MODULES = {"torch": ("torch.distributed.tensor", "torch.nested._internal.nested_tensor")}

# Placeholders for classes whose backend is missing, and `torch.FloatTensor` with its kin, which only build a Tensor.
STAND_IN_METACLASSES = ("DummyObject", "tensortype")

# Classes that inherit from whichever backend is in use.
BACKEND_DEPENDENT = re.compile(r"keras\..*\.Layer")

# Keywords that C functions take and their stated signatures leave out, by the function's name or type.
UNSTATED_KEYWORDS = {"arange": ["start"], "ufunc": ["axes", "axis", "extobj", "keepdims", "sig"]}

_ARRAY = "numpy.ndarray"
RETURNS = {
    r"numpy\.(array|asarray|ascontiguousarray|(zeros|ones|empty|full)(_like)?|arange|eye|identity|frombuffer|fromiter"
    r"|concatenate|[vhd]?stack|column_stack|pad|tile|outer|sort|random\.(rand|randn|permutation))": _ARRAY,
    r"numpy\.ndarray\.(astype|reshape|copy|flatten|ravel|transpose|swapaxes|squeeze|clip|T)": _ARRAY,
    r"numpy\.random\.default_rng": "numpy.random.Generator",
    r"torch\.Tensor\.numpy": _ARRAY,
    r"torch\.Tensor\.(T|mT|data|grad|real|imag|detach|norm)": "torch.Tensor",
    r"torch\.(norm|einsum)": "torch.Tensor",
    r"torch\.nn\.functional\.(linear|gelu|conv\dd|\w+_pool\dd|scaled_dot_product_attention)": "torch.Tensor",
    r"torch\.nn\.Module\.(to|cuda|cpu|float|double|half|bfloat16|train|eval|apply|requires_grad_)": "self",
    r"transformers\.AutoTokenizer\.from_pretrained": "transformers.PreTrainedTokenizerBase",
    r"tensorflow\.data\.Dataset\.(from_\w+|range|zip|map|batch|shuffle|repeat|prefetch|cache|take|skip|filter)": (
        "tensorflow.data.Dataset"
    ),
}
# Annotated as returning one tensor, though an argument can make them return more.
NO_RETURNS = re.compile(r"torch\.(nn\.)?.*(max_?pool|MaxPool|unique|nonzero|where|\.type$|\.size$)")


def stated_return(name: str) -> str | None:
    return next((result for pattern, result in RETURNS.items() if re.fullmatch(pattern, name)), None)
