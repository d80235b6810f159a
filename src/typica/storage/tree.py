"""Objects to a JSON tree and a list of arrays, and back."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.storage.classes import class_named, name_of


def flatten(root: object) -> tuple[Any, list[NDArray[Any]]]:
    """Return the tree of `root` and the arrays that it points to.

    An object is stored as its `__getstate__()`, by default its attributes.
    """
    arrays: dict[int, tuple[int, NDArray[Any]]] = {}

    def walk(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray):
            if value.dtype == object:
                return {"objects": walk(value.tolist())}
            return {"array": arrays.setdefault(id(value), (len(arrays), value))[0]}
        if type(value) is list:
            return [walk(item) for item in value]
        if type(value) is tuple:
            return {"tuple": walk(list(value))}
        if type(value) is dict:
            if all(isinstance(key, str) for key in value):
                return {"dict": {key: walk(item) for key, item in value.items()}}
            return {"pairs": [[walk(key), walk(item)] for key, item in value.items()]}
        cls: Any = type(value)
        return {"class": name_of(cls), "state": walk(value.__getstate__() or {})}

    return walk(root), [array for _, array in arrays.values()]


def rebuild(node: Any, arrays: list[NDArray[Any]]) -> Any:
    """Reverse `flatten`."""
    match node:
        case list():
            return [rebuild(item, arrays) for item in node]
        case {"float": text}:
            return float(text)
        case {"array": position}:
            return arrays[position]
        case {"objects": items}:
            return np.array(rebuild(items, arrays), object)
        case {"tuple": items}:
            return tuple(rebuild(items, arrays))
        case {"dict": items}:
            return {key: rebuild(item, arrays) for key, item in items.items()}
        case {"pairs": items}:
            return dict(rebuild(items, arrays))
        case {"class": name, "state": state}:
            instance: Any = object.__new__(class_named(name))
            restore = getattr(instance, "__setstate__", instance.__dict__.update)
            restore(rebuild(state, arrays))
            return instance
        case dict():
            raise ValueError("unknown entry")
    return node
