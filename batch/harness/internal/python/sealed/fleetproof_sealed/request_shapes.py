"""What a request may hold. This mirrors Go's package scenario."""

from typing import TypedDict

STRING, INTEGER, DECIMAL, BOOLEAN, TIME, DURATION, LIST, OBJECT = range(8)
KINDS = {"str": STRING, "int": INTEGER, "float": DECIMAL, "Decimal": DECIMAL, "bool": BOOLEAN, "datetime": TIME}


class Shape(TypedDict, total=False):
    name: str
    kind: int
    parts: list["Shape"]
    min: int
    max: int
    default: int
    format: str
    oneOf: list[str]
    optional: bool
    refers: str
    form: bool


Key = TypedDict("Key", {"in": str, "name": str})


class Clue(TypedDict, total=False):
    keys: list[Key]
    inputs: list[Shape]
    bodies: list[Shape]
    rawBody: bool
    texts: list[str]
    numbers: list[int]
