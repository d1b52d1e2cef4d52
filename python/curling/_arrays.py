"""numpy's types by name. Importing numpy takes longer than most commands do, so at run time they are `Any`."""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, DTypeLike, NDArray

    Array: TypeAlias = NDArray[Any]
    Labels: TypeAlias = NDArray[np.int64]
else:
    Array = ArrayLike = DTypeLike = Labels = Any

__all__ = ["Array", "ArrayLike", "DTypeLike", "Labels"]
