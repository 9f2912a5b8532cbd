"""Generated tests get a copy of the function below, so the search and they see a result alike."""

import dataclasses
import enum
import itertools
from collections import abc


def plain(value: object) -> object:
    """Turn objects into their public attributes, so that a table can hold them."""
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, (str, bytes, int, float)):
        return value
    if hasattr(value, "getvalue"):
        return value.getvalue()
    if isinstance(value, abc.Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, (tuple, set, frozenset)):
        return (tuple if isinstance(value, tuple) else frozenset)(map(plain, value))
    if isinstance(value, (abc.Sequence, abc.Iterator, abc.Set, abc.ValuesView)):
        return [plain(item) for item in itertools.islice(value, 500)]
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    elif hasattr(value, "__dict__"):
        names = list(vars(value))
    else:
        return str(value)
    return {name: plain(getattr(value, name)) for name in names if name[0] != "_"}
