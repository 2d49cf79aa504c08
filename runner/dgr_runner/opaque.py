"""Names for what belongs to a framework or to the project, and so has no type that the runner could check.

The runner must work with many releases of each framework, so their types are not read.
"""

from __future__ import annotations

from typing import Any, Callable

Model = Any  # or one of its layers
Tensor = Any  # of any framework, NumPy included
Optimizer = Any
GraphNode = Any  # of autograd's graph
Library = Any  # an imported module
Tree = Any  # tensors, perhaps within lists, tuples and dictionaries

Function = Callable[..., Any]
Args = tuple[Any, ...]
Kwargs = dict[str, Any]
Inputs = tuple[Args, Kwargs]
