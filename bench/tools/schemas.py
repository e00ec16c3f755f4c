"""Model-written tools whose schemas put stress on strings and on the telling of types."""

from .cases import STRING, Json, tool

COLOUR = {"type": "string", "enum": ["red", "dark red", " padded ", "a<b", "line\nfeed"]}
SHORT = {"type": "string", "minLength": 2, "maxLength": 6}
POINT = {
    "type": "object",
    "properties": {"label": SHORT, "x": {"type": "number"}, "seen": {"type": "boolean"}},
    "required": ["label"],
}


def _all_required(name: str, **properties: Json) -> Json:
    return tool(name, list(properties), **properties)


TOOLS = [
    _all_required("text", first=STRING, second=STRING),
    _all_required("enums", colour=COLOUR, word={"type": "string", "enum": ["5", "true", "null"]}),
    _all_required("lengths", short=SHORT, long={"type": "string", "minLength": 12}),
    _all_required(
        "patterns",
        code={"type": "string", "pattern": "^[A-Z]{2}-[0-9]+$"},
        digits={"type": "string", "pattern": "^[0-9]{3,5}$"},
        marked={"type": "string", "pattern": "<"},
    ),
    _all_required(
        "formats",
        day={"type": "string", "format": "date"},
        address={"type": "string", "format": "ipv4"},
    ),
    tool(
        "scalars",
        ["count"],
        count={"type": "integer", "minimum": -5, "maximum": 500},
        ratio={"type": "number", "minimum": 0, "maximum": 1},
        flag={"type": "boolean"},
    ),
    _all_required(
        "nullable",
        note={"type": ["string", "null"], "minLength": 1},
        limit={"anyOf": [{"type": "integer", "minimum": 1, "maximum": 99}, {"type": "null"}]},
    ),
    _all_required("nullable_enum", level={"type": ["string", "null"], "enum": ["low", None]}),
    _all_required(
        "unions",
        size={"type": ["string", "integer"], "minimum": 20, "maximum": 90},
        switch={"type": ["string", "boolean"]},
    ),
    _all_required(
        "nested_unions",
        sizes={
            "type": "array",
            "items": {"type": ["string", "integer"], "minimum": 20},
            "maxItems": 3,
        },
    ),
    _all_required(
        "sets", tags={"type": "array", "items": {"enum": ["a", "ab", "5"]}, "uniqueItems": True}
    ),
    _all_required("text_or_list", paths={"anyOf": [STRING, {"type": "array", "items": SHORT}]}),
    _all_required("nested", point=POINT, colours={"type": "array", "items": COLOUR, "maxItems": 3}),
    _all_required(
        "lists",
        points={"type": "array", "items": POINT, "maxItems": 2},
        notes={"type": "array", "items": {"type": ["string", "null"]}, "maxItems": 3},
    ),
    _all_required("dictionary", labels={"type": "object", "additionalProperties": STRING}),
    _all_required(
        "counts",
        counts={
            "type": "object",
            "additionalProperties": {"type": "integer", "minimum": 0, "maximum": 99},
        },
    ),
    tool("nothing", [], unused={"type": "boolean"}),
]
