"""Turns JSON schemas, pydantic's models, forms and serializers into shapes."""

import contextlib
import json
import math
import re
from typing import Any

from fleetproof_sealed.request_shapes import BOOLEAN, DECIMAL, INTEGER, LIST, OBJECT, STRING, TIME, Shape

DEEPEST = 4
SCHEMA_KINDS = {"integer": INTEGER, "number": DECIMAL, "boolean": BOOLEAN, "array": LIST, "object": OBJECT}
# OAuth2's form has these too, and no login needs them.
NOISE = ("csrf_token", "scope", "client_id", "client_secret")
# By a word in the name of a field's class, or of a class that it derives from. The first that fits counts.
FIELDS: list[tuple[str, Shape]] = [
    ("DateTime(?!Check)", {"kind": TIME}),
    ("Date", {"format": "date"}),
    ("Bool", {"kind": BOOLEAN}),
    ("Float|Decimal|Numeric", {"kind": DECIMAL}),
    ("Integer|Auto(Field|Mixin)", {"kind": INTEGER}),
    ("UUID|Uuid|GUID", {"format": "uuid"}),
    ("Email", {"format": "email"}),
    ("URL|Url", {"format": "url"}),
    ("File|Image", {"format": "file"}),
    ("JSON|Dict", {"kind": OBJECT}),
    ("ListField|Array|ARRAY", {"kind": LIST, "parts": [{}]}),
]


def of_schema(name: str, schema: Any, document: Any, depth: int = 0) -> Shape:
    while inner := schema.get("$ref") or schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        rest = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf", "oneOf", "allOf")}
        target = document
        for key in inner.split("/")[1:] if isinstance(inner, str) else []:
            target = target[key]
        schema = {**(target if isinstance(inner, str) else inner[0]), **rest}
    kind, form = SCHEMA_KINDS.get(str(schema.get("type")), STRING), schema.get("format", "")
    if form == "binary" or "contentMediaType" in schema:
        form = "file"
    shape: Shape = {"name": name, "kind": TIME if form == "date-time" else kind, "format": form}
    choices = schema.get("enum") or re.findall(r"(?:^\^?\(?|\|)(\w+)(?=\||\)?\$?$)", schema.get("pattern", ""))
    choices = [schema["const"]] if "const" in schema else choices
    shape["oneOf"] = [choice if kind == STRING else json.dumps(choice) for choice in choices if choice is not None]
    lowest = schema.get("minLength", schema.get("minimum", schema.get("exclusiveMinimum", -math.inf) + 1))
    _limit(shape, lowest, schema.get("maxLength", schema.get("maximum", schema.get("exclusiveMaximum", math.inf) - 1)))
    if type(default := schema.get("default")) is int and kind == INTEGER and abs(default) < 1 << 31:
        shape["default"] = default
    if kind == LIST:
        shape["parts"] = [of_schema(name, schema.get("items", {}) if depth < DEEPEST else {}, document, depth + 1)]
    elif kind == OBJECT:
        required, properties = schema.get("required", []), schema.get("properties", {})
        noise = NOISE if "grant_type" in properties else ()
        shape["parts"] = [
            {**of_schema(key, part, document, depth + 1), "optional": key not in required}
            for key, part in properties.items()
            if depth < DEEPEST and (key in required or (part.keys() - {"title", "default"} and key not in noise))
        ]
    return shape


def _limit(shape: Shape, lowest: Any, highest: Any) -> None:
    if isinstance(lowest, int | float) and 0 <= lowest < 1 << 31:
        shape["min"] = math.ceil(lowest)
    if isinstance(highest, int | float) and 0 < highest < 1 << 31:
        shape["max"] = math.floor(highest)


def of_field(name: str, field: Any, validators: Any = ()) -> Shape:
    """That of a form's field, a serializer's, a model's or a column's type. They name their limits alike."""
    kinds = [*(field if isinstance(field, type) else type(field)).__mro__, *map(type, validators)]
    words = " ".join(kind.__name__ for kind in kinds)
    shape: Shape = {"name": name, **next((known for word, known in FIELDS if re.search(word, words)), Shape())}
    for each in (field, *validators):
        lowest, highest = (
            next(filter(None, (getattr(each, end + part, None) for part in ("_length", "_value", ""))), None)
            for end in ("min", "max")
        )
        _limit(shape, lowest, highest or getattr(each, "length", None))
    many = getattr(field, "child_relation", None)
    if (rows := getattr(many or field, "queryset", None)) is not None:
        key = getattr(many or field, "slug_field", None) or rows.model._meta.pk.name
        shape = {**of_field(name, rows.model._meta.get_field(key)), "refers": rows.model.__name__}
        return {**shape, "kind": LIST, "parts": [shape]} if many or "Multiple" in words else shape
    return with_choices(shape, getattr(field, "choices", None))


def with_choices(shape: Shape, choices: Any) -> Shape:
    with contextlib.suppress(TypeError):  # there are none, or a request makes them
        values = (choice[0] if isinstance(choice, list | tuple) else choice for choice in choices)
        shape["oneOf"] = [str(value) for value in values if value not in ("", None)][:20]
    return shape


def _of_wtforms(form: Any) -> list[Shape]:
    unbound = [(name, getattr(form, name)) for name in dir(form) if hasattr(getattr(form, name, None), "field_class")]
    parts = []
    for name, field in sorted(unbound, key=lambda pair: int(pair[1].creation_counter)):
        validators = field.kwargs.get("validators") or next(iter(field.args[1:]), None) or []
        shape = with_choices(of_field(name, field.field_class, validators), field.kwargs.get("choices"))
        shape["optional"] = not any("Required" in type(each).__name__ for each in validators)
        parts += [shape] if field.field_class.__name__ != "SubmitField" else []
    return parts


def _of_serializer(name: str, field: Any, depth: int) -> Shape:
    if child := getattr(field, "child", None):
        return {"name": name, "kind": LIST, "parts": [_of_serializer(name, child, depth + 1)]}
    if not hasattr(field, "fields"):
        return {**of_field(name, field), "optional": not field.required}
    writable = {key: f for key, f in field.fields.items() if not getattr(f, "read_only", getattr(f, "dump_only", 0))}
    parts = [_of_serializer(key, part, depth + 1) for key, part in writable.items() if depth < DEEPEST]
    return {"name": name, "kind": OBJECT, "parts": parts}


def of_class(kind: Any) -> Shape | None:
    """None for a class that describes no body."""
    with contextlib.suppress(Exception):  # it may want a request
        if hasattr(kind, "model_json_schema") or hasattr(kind, "schema_json"):
            schema = getattr(kind, "model_json_schema", kind.schema)()
            return of_schema("", schema, schema)
        if hasattr(kind, "base_fields"):
            fields = kind.base_fields.items()
            parts: list[Shape] = [{**of_field(name, field), "optional": not field.required} for name, field in fields]
            return {"kind": OBJECT, "form": True, "parts": parts}
        if hasattr(kind, "_unbound_fields"):
            return {"kind": OBJECT, "form": True, "parts": _of_wtforms(kind)}
        if hasattr(kind, "_declared_fields"):  # of the REST framework, or of marshmallow
            return _of_serializer("", kind(), 0)
    return None
