"""Pydantic's generator of schemas, with each result narrowed to what its validation takes."""

import functools
import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

import pydantic
from pydantic.json_schema import GenerateJsonSchema, JsonRef, WithJsonSchema

from sgc._pydantic import numerals, scalars
from sgc._pydantic.scalars import BOUNDS, Core, Gap, Json, add

_CLASSES = ("model", "dataclass", "typed-dict")
_FIELD_LISTS = ("model-fields", "dataclass-args", "typed-dict")
_VALIDATORS = ("function-after", "function-before", "function-plain", "function-wrap")
# Of Pydantic's own validators, those whose demands the schema states, by their qualified names.
_STATED_VALIDATORS = re.compile(
    r"_Base\w*Url\.|(EmailStr|NameEmail|IPvAnyAddress|EncodedBytes)\.|_?Secret|Generate|ip_v"
    r"|pattern_|sequence_|deque_|defaultdict_"
)
_BOUND_VALIDATORS = re.compile("(greater|less)_than|multiple_of")
_LENGTH_VALIDATORS = re.compile("m(in|ax)_length")
_NUMERIC_TYPES = ("integer", "number", "null")
# The types whose values differ whenever their JSON does.
_EXACT_ITEMS = ("str", "int", "bool", "literal", "enum", "date", "none")
_TAKE_NONE = ("nullable", "none", "any")
_SCALAR_TYPES = ["string", "number", "boolean", "null"]
_SCHEMA_MAPS = ("$defs", "properties", "patternProperties")
_SCHEMA_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_SCHEMA_KEYWORDS = ("items", "additionalProperties", "propertyNames")


def adapter_of(type_: Any) -> pydantic.TypeAdapter[Any]:
    return type_ if isinstance(type_, pydantic.TypeAdapter) else pydantic.TypeAdapter(type_)


def narrowed_schema(type_: Any, is_typed: bool) -> tuple[Json, list[str]]:
    """The schema, and the words for each demand of the type that it does not state.

    If it `is_typed`, classes are closed, and custom validators count as such demands.
    """
    own_method = getattr(getattr(type_, "model_json_schema", None), "__func__", None)
    if not is_typed and own_method not in (None, _BASE_METHOD):
        # The class writes its own schema.
        return type_.model_json_schema(), []
    gaps: list[str] = []
    generator = functools.partial(_Generator, is_typed=is_typed, gaps=gaps)
    schema = adapter_of(type_).json_schema(schema_generator=generator)  # type: ignore[arg-type]
    for part in _subschemas(schema):
        _standardise(part)
    return schema, list(dict.fromkeys(gaps))


_BASE_METHOD = vars(pydantic.BaseModel)["model_json_schema"].__func__


class _Generator(GenerateJsonSchema):
    def __init__(self, *arguments: Any, is_typed: bool, gaps: list[str], **keywords: Any) -> None:
        self._is_typed = is_typed
        self._gaps = gaps
        # The class and the field that are being walked, and those around them.
        self._places: list[str] = []
        self._field_names: dict[int, str] = {}
        self._configs: list[Core] = [{}]
        super().__init__(*arguments, **keywords)

    def build_schema_type_to_method(self) -> dict[Any, Callable[[Any], Json]]:
        methods = super().build_schema_type_to_method()
        return {kind: functools.partial(self._narrowed, method) for kind, method in methods.items()}

    def _narrowed(self, method: Callable[[Any], Json], core: Core) -> Json:
        depths = len(self._places), len(self._configs)
        self._enter(core)
        try:
            json = method(core)
            if gap := self._narrow(core, json):
                self._note(gap)
            return json
        finally:
            del self._places[depths[0] :], self._configs[depths[1] :]

    def _enter(self, core: Core) -> None:
        if core["type"] in _CLASSES:
            self._places.append(getattr(core.get("cls"), "__name__", "dict"))
            self._configs.append(core.get("config", {}))
        if core["type"] in _FIELD_LISTS and isinstance(core["fields"], dict):
            self._field_names |= {id(field): name for name, field in core["fields"].items()}
        if core["type"].endswith("-field"):
            self._places.append(core.get("name") or self._field_names.get(id(core), "?"))

    def _narrow(self, core: Core, json: Json) -> Gap:
        kind = core["type"]
        if kind in scalars.NARROWERS:
            config = {**self._config.config_dict, **self._configs[-1]}
            return scalars.NARROWERS[kind](core, json, config)
        if kind in _CLASSES:
            if self._is_typed and "properties" in json and not core.get("root_model"):
                json.setdefault("additionalProperties", False)
            if self._is_typed and core.get("post_init"):
                return "the checks of a method that runs after `__init__`"
            if self.mode != "validation":
                return "a class whose schema is that of its serialization"
        if kind in _FIELD_LISTS:
            return self._narrow_fields(core, json)
        elif kind in ("literal", "enum"):
            return _unwritable_value(core)
        elif kind == "tagged-union":
            return self._require_tag(core, json)
        elif "keys_schema" in core:
            return self._narrow_keys(core, json)
        elif kind in ("set", "frozenset"):
            return _narrow_set(core, json)
        elif kind in _VALIDATORS:
            return self._validator_gap(core["function"]["function"], json)
        elif kind == "is-subclass":
            return "a class, which JSON cannot write"
        elif kind == "chain":
            return "a constraint that follows another validator"
        elif kind.endswith("-field") and _has_only_paths(core.get("validation_alias")):
            return "an alias that is a path"
        return None

    def _narrow_fields(self, core: Core, json: Json) -> Gap:
        """Compares the fields that validation reads with the properties that Pydantic wrote."""
        fields = core["fields"]
        gap = None
        for name, field in fields.items() if isinstance(fields, dict) else _by_name(fields):
            key = self._get_alias_name(field, name)
            if field.get("init") is False:
                json["properties"].pop(key, None)
                json["required"] = [it for it in json.get("required", []) if it != key]
            elif key in json["properties"] and _has_invalid_default(field["schema"]):
                json["required"] = [*json.get("required", []), key]
            elif key not in json["properties"] and self.field_is_required(
                field, core.get("total", True)
            ):
                gap = f"the required field `{name}`, which has no schema"
        return gap

    def generate_inner(self, schema: Any) -> Json:
        for function in schema.get("metadata", {}).get("pydantic_js_annotation_functions", ()):
            if isinstance(getattr(function, "__self__", None), WithJsonSchema) and self._is_typed:
                self._note("a type whose schema is replaced by `WithJsonSchema`")
        json = super().generate_inner(schema)
        # A type that writes its own schema keeps its validator from reaching `_narrow`.
        if schema["type"] == "function-plain" and (gap := self._narrow(schema, json)):
            self._note(gap)
        return json

    def _note(self, gap: str) -> None:
        place = ".".join(self._places[-2:])
        self._gaps.append(f"{gap} (in {place})" if place else gap)

    def _validator_gap(self, function: Any, json: Json) -> Gap:
        function = getattr(function, "func", function)
        name = getattr(function, "__qualname__", type(function).__name__)
        module = getattr(function, "__module__", None) or ""
        if module.partition(".")[0] == "pydantic":
            # A bound that comes after a union or a validator is stated only for numbers.
            is_numeric = all(it.get("type") in _NUMERIC_TYPES for it in json.get("anyOf", [json]))
            is_stated = (
                _STATED_VALIDATORS.match(name)
                or (_BOUND_VALIDATORS.match(name) and is_numeric)
                or (_LENGTH_VALIDATORS.match(name) and json.get("type") in ("string", "array"))
            )
            return None if is_stated else f"Pydantic's check `{name}`"
        is_custom = self._is_typed and module not in ("ipaddress", "collections")
        return f"the validator `{name}`" if is_custom else None

    def _resolved(self, json: Json) -> Json:
        """A definition that is still being written resolves to nothing."""
        if "$ref" not in json:
            return json
        name = self.json_to_defs_refs.get(JsonRef(json["$ref"]))
        return self.definitions.get(name, {}) if name else {}

    def _require_tag(self, core: Core, json: Json) -> Gap:
        """Pydantic picks the class by its tag before it fills in any default."""
        tag = core["discriminator"]
        if callable(tag):
            return "a discriminator that is a function"
        if isinstance(tag, list):
            tag = json.get("discriminator", {}).get("propertyName") or tag[-1][0]
        branches = [self._resolved(branch) for branch in json.get("oneOf", [])]
        if not branches or not all(tag in branch.get("required", ()) for branch in branches):
            json["required"] = [tag]
        return None

    def _narrow_keys(self, core: Core, json: Json) -> Gap:
        keys = self._resolved(self.generate_inner(core["keys_schema"]))
        # Pydantic puts a key's pattern here, where it forbids no other key.
        for values in json.pop("patternProperties", {}).values():
            json["additionalProperties"] = values
        names = self._as_key(keys, is_literal=core["keys_schema"]["type"] == "literal")
        json.pop("propertyNames", None)
        if names is None:
            json["maxProperties"] = 0
            return "keys that JSON cannot write, and leaves the dictionary empty"
        if names:
            json["propertyNames"] = names
        return "that a key is a multiple" if "multipleOf" in keys else None

    def _as_key(self, json: Json, is_literal: bool = False) -> Json | None:
        """The strings that Pydantic reads as a value of `json`, if there are any."""
        kind = json.get("type")
        if "anyOf" in json and kind is None:
            options = [self._as_key(self._resolved(option)) for option in json["anyOf"]]
            written = [option for option in options if option is not None]
            return {"anyOf": written} if written else None
        if "enum" in json or "const" in json:
            values = json.get("enum", [json.get("const")])
            # Only an enum of numbers reads its members from strings.
            reads_numbers = kind in ("integer", "number") and not is_literal
            names = [str(it) for it in values if isinstance(it, str) or reads_numbers]
            return {"enum": names} if names else None
        if kind in ("integer", "number"):
            bounds = {name: json.get(keyword) for name, keyword in BOUNDS.items()}
            numeral = numerals.WHOLE if kind == "integer" else numerals.decimal(None, 15, 15)
            start = numerals.within(bounds, numerals.number_above) + numerals.SIGN
            return {"pattern": f"^{start}{numeral}$"}
        if kind == "boolean":
            return {"enum": ["true", "false"]}
        if kind in ("string", None):
            return {name: value for name, value in json.items() if name not in ("type", "title")}
        return None


def _narrow_set(core: Core, json: Json) -> Gap:
    items = core.get("items_schema", {"type": "any"})
    if items["type"] == "any":
        # Lists and dictionaries have no hash.
        json["items"] = {"type": _SCALAR_TYPES}
    elif not _has_hash(items):
        return "items that have no hash"
    if core.get("min_length", 0) > 1 and items["type"] not in _EXACT_ITEMS:
        return "the size of a set in which two texts can be one item"
    return None


def _has_hash(core: Core) -> bool:
    if core["type"] in ("list", "dict", "set") or not core.get("cls", object).__hash__:
        return False
    inner = core.get("items_schema") if core["type"] == "tuple" else core.get("choices")
    parts = [core["schema"]] if core["type"] == "nullable" else inner or []
    return all(_has_hash(part) for part in parts if isinstance(part, dict))


def _unwritable_value(core: Core) -> Gap:
    """Pydantic compares JSON with a listed value itself, and not with how it writes that."""
    values = core["expected"] if "expected" in core else [it.value for it in core["members"]]
    for value in values:
        if not isinstance(value, str | int | float | None):
            return f"the value {value!r}, which no JSON is equal to"
    return None


def _has_invalid_default(core: Core) -> bool:
    """Whether a default of None is validated, by a type that does not take it."""
    is_none_validated = core.get("validate_default") and core.get("default", 0) is None
    return bool(is_none_validated) and core["schema"]["type"] not in _TAKE_NONE


def _by_name(fields: list[Any]) -> list[tuple[str, Any]]:
    return [(field["name"], field) for field in fields]


def _has_only_paths(alias: Any) -> bool:
    if not isinstance(alias, list):
        return False
    return all(len(path) > 1 for path in (alias if isinstance(alias[0], list) else [alias]))


def _subschemas(json: Any) -> Iterator[Json]:
    """Inner ones come first, so that the caller may change each."""
    if not isinstance(json, dict):
        return
    inner = [json.get(keyword) for keyword in _SCHEMA_KEYWORDS]
    inner += [part for keyword in _SCHEMA_MAPS for part in json.get(keyword, {}).values()]
    inner += [part for keyword in _SCHEMA_LISTS for part in json.get(keyword, [])]
    for part in inner:
        yield from _subschemas(part)
    yield json


def _is_finite(data: object) -> bool:
    if isinstance(data, dict | list):
        return all(map(_is_finite, data.values() if isinstance(data, dict) else data))
    return not isinstance(data, float) or math.isfinite(data)


def _standardise(json: Json) -> None:
    """Puts JSON Schema's words in place of those that only Pydantic knows."""
    if json.get("format") in scalars.FORMATS:
        add(json, scalars.FORMATS[json.pop("format")])
    if json.get("format") == "uri":
        scalars.shorten_url(json)
    # JSON has no infinity, and Pydantic leaves a bound as the type that it was given.
    if not _is_finite(json.get("default")):
        del json["default"]
    for keyword in (*BOUNDS.values(), "multipleOf"):
        if isinstance(json.get(keyword), Decimal):
            json[keyword] = float(json[keyword])
    for name, keyword in {**BOUNDS, "multiple_of": "multipleOf"}.items():
        if isinstance(json.get(name), int | float):
            add(json, {keyword: json.pop(name)})
