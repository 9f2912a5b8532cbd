"""The models of SQLAlchemy and of Django, in an order in which rows can be added."""

import contextlib
import graphlib
import re
import sys
from collections.abc import Iterator
from typing import Any, TypedDict

from fleetproof_sealed.reading.applications import Name
from fleetproof_sealed.request_shapes import LIST, OBJECT, Shape
from fleetproof_sealed.serving import forms

HASHER = re.compile(r"(get|generate|make|create)_(password_hash|hash(ed)?_password)|hash_password|password_hash")
ACCOUNT = re.compile(r"(App|Db|DB)?(User|Account|Member)s?(Model|Table|DB|Orm|ORM)?")


class Model(TypedDict, total=False):
    name: str
    where: Name
    key: str
    fields: list[Shape]  # one is optional if it has a default
    account: bool
    hasher: Name  # it turns a password into the value of the field whose format is "hash"


def own_values(packages: list[str]) -> Iterator[tuple[str, str, Any]]:
    for module_name, module in sorted(sys.modules.items()):
        if module_name.partition(".")[0] in packages and not re.search(r"(^|\.)(tests?|conftest)\b", module_name):
            yield from ((module_name, name, value) for name, value in list(vars(module).items()))


def own_classes(packages: list[str]) -> list[Any]:
    return [v for module, _, v in own_values(packages) if issubclass(type(v), type) and v.__module__ == module]


def _of_django(packages: list[str]) -> dict[Any, Model]:
    found: dict[Any, Model] = {}
    user = sys.modules["django.conf"].settings.AUTH_USER_MODEL
    for model in sys.modules["django.apps"].apps.get_models():
        meta, fields = model._meta, list[Shape]()
        if meta.label != user and (model.__module__.partition(".")[0] not in packages or meta.proxy or meta.parents):
            continue
        for field in [*meta.concrete_fields, *meta.many_to_many]:
            shape = forms.of_field(field.attname, field.target_field if field.is_relation else field)
            if field.is_relation:
                shape["refers"] = field.related_model.__name__
            if field.many_to_many:
                if (
                    field.related_model._meta.label != user
                    and field.related_model.__module__.partition(".")[0] not in packages
                ):
                    continue
                shape = {**shape, "kind": LIST, "parts": [shape]}
            if shape.get("format") != "file" and field.name not in ("groups", "user_permissions", "last_login"):
                fields.append({**shape, "optional": field.has_default() or not field.editable})
        found[model] = {"key": meta.pk.attname, "fields": fields, "account": meta.label == user}
    return found


def _of_sqlalchemy(packages: list[str]) -> dict[Any, Model]:
    found: dict[Any, Model] = {}
    classes = {kind.__table__: kind for kind in own_classes(packages) if "__table__" in vars(kind)}
    for table, kind in classes.items():
        fields: list[Shape] = []
        for name, column in kind.__mapper__.columns.items():
            if getattr(column, "table", None) is not table or column.computed is not None:
                continue
            shape = forms.of_field(name, column.type, [getattr(column.type, "impl_instance", None)])
            members = getattr(getattr(column.type, "enum_class", None), "__members__", None)
            forms.with_choices(shape, members or getattr(column.type, "enums", None))
            if shape.get("kind") == OBJECT and "list" in str(getattr(kind, "__annotations__", {}).get(name)).lower():
                shape = {"name": name, "kind": LIST, "parts": [{}]}
            for target in (key.column.table for key in column.foreign_keys if key.column.table in classes):
                shape["refers"] = classes[target].__name__
            defaulted = column.default is not None or column.server_default is not None
            fields.append({**shape, "optional": defaulted or (column.nullable and shape.get("kind") == OBJECT)})
        key = kind.__mapper__.get_property_by_column(kind.__mapper__.primary_key[0]).key
        found[kind] = {"key": key, "fields": fields, "account": bool(ACCOUNT.fullmatch(kind.__name__))}
    return found


def _add_password(kind: Any, model: Model, packages: list[str]) -> None:
    stored = [field for field in model["fields"] if re.search("passw|pwd", field["name"]) and not field.get("kind")]
    if hasattr(kind, "set_password") or getattr(vars(kind).get("password"), "fset", None):
        model["fields"] = [field for field in model["fields"] if field not in stored] + [{"name": "password"}]
        return
    hashers = [(m, name) for m, name, v in own_values(packages) if HASHER.fullmatch(name) and hasattr(v, "__code__")]
    for field in stored[:1]:
        field["format"] = "hash" if hashers else "bcrypt"
        for module, name in hashers[:1]:
            model["hasher"] = {"module": module, "path": name}


def find(packages: list[str], *, django: bool) -> dict[Any, Model]:
    found = _of_django(packages) if django else _of_sqlalchemy(packages)
    found = {kind: found[kind] for kind in {kind.__name__: kind for kind in found}.values()}
    for kind, model in found.items():
        model["name"], model["where"] = kind.__name__, {"module": kind.__module__, "path": kind.__qualname__}
        if model["account"]:
            _add_password(kind, model, packages)
    needs = {
        kind: [o for o in found if o is not kind and any(f.get("refers") == o.__name__ for f in model["fields"])]
        for kind, model in found.items()
    }
    with contextlib.suppress(graphlib.CycleError):  # the search then tries a row again once others are there
        found = {kind: found[kind] for kind in graphlib.TopologicalSorter(needs).static_order()}
    return found
