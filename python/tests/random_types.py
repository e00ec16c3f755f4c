"""Random types that Pydantic knows, and random outputs of a grammar."""

import dataclasses
import datetime as dt
import enum
import fractions
import ipaddress
import pathlib
import re
import uuid
from collections import OrderedDict, deque
from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, Union

import pydantic
from pydantic import ConfigDict, Field, StringConstraints, create_model
from typing_extensions import TypedDict

import sgc

# One token for each byte, and a few that lead to the edges of dates, numbers and names.
EDGES = ["0000", "23:59:60", "02-29", "99999999999999999999", "00000", "xn--", ".test", "e307"]
TOKENS = [bytes([byte]) for byte in range(256)] + [text.encode() for text in EDGES]
TOKENS += [text.encode() for text in ["é", "٣", "²", "\u0301", "\u0085", "\ufeff", "中", "🙂"]]
COMPILER = sgc.Compiler(sgc.Vocabulary([*TOKENS, "<end>"], [len(TOKENS)]), cache=False)


def random_output(grammar, rng):
    matcher, text = grammar.matcher(max_tokens=grammar.min_tokens + rng.choice([5, 40, 150])), b""
    mask = sgc.allocate_bitmask(1, len(TOKENS) + 1)
    while True:
        matcher.fill_bitmask(mask)
        bits = int.from_bytes(mask.tobytes(), "little")
        allowed = [token for token in range(len(TOKENS) + 1) if bits >> token & 1]
        # Uniform choices would spend the budget on the first string, and never reach an edge.
        likely = [token for token in allowed if token > 255 or chr(token) in '",.09@']
        token = rng.choice(likely if likely and rng.random() < 0.4 else allowed)
        if token == len(TOKENS):
            return text.decode()
        assert matcher.accept_token(token)
        text += TOKENS[token]


class Colour(enum.Enum):
    RED = "red"
    GREEN = "green"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 20


def bounded(base, **constraints):
    return Annotated[base, Field(**constraints)]


PATTERNS = [r"^\w+$", r"^\W\D\S$", r"^[^\w\s]{2}$", r"^[\W_]+$", r"^[^\W\d]$", r"^.\b.\B.$", r"\s"]
KEYS = [
    str,
    int,
    bool,
    float,
    uuid.UUID,
    pydantic.UUID4,
    dt.date,
    Colour,
    Level,
    Literal["a", "b"],
    bounded(int, ge=-12, lt=305),
    bounded(str, pattern="^k[0-9]$"),
    bounded(str, min_length=2),
    Decimal,
    int | Colour,
]
LEAVES = [
    *KEYS,
    Any,
    None,
    bytes,
    complex,
    dt.datetime,
    dt.time,
    dt.timedelta,
    fractions.Fraction,
    pathlib.Path,
    ipaddress.IPv4Address,
    ipaddress.IPv6Address,
    ipaddress.IPv4Interface,
    Literal[1, True, None, "x"],
    set[Any],
    dict,
    pydantic.AnyUrl,
    pydantic.HttpUrl,
    pydantic.FileUrl,
    pydantic.PostgresDsn,
    pydantic.AwareDatetime,
    pydantic.NaiveDatetime,
    pydantic.Base64Bytes,
    pydantic.EmailStr,
    pydantic.NameEmail,
    pydantic.FiniteFloat,
    pydantic.IPvAnyAddress,
    pydantic.JsonValue,
    pydantic.PositiveFloat,
    pydantic.SecretStr,
    pydantic.StrictInt,
    pydantic.StrictFloat,
    pydantic.UUID1,
    pydantic.UUID7,
    Annotated[pydantic.AnyUrl, pydantic.UrlConstraints(max_length=20, allowed_schemes=["http"])],
    Annotated[str, StringConstraints(strip_whitespace=True, min_length=2)],
    bounded(pydantic.HttpUrl, max_length=20),
    bounded(str, pattern="^[[:alpha:]_][^[:punct:]]$"),
    bounded(str, pattern="(?m)^a$"),
    bounded(float, ge=Decimal("0.1")),
    create_model(
        "Limits", most=(float, float("inf")), least=(int, Field(None, validate_default=True))
    ),
    bounded(bytes, min_length=1, max_length=3),
    bounded(dt.date, gt=dt.date(2024, 2, 28), le=dt.date(2031, 1, 9)),
    bounded(dt.timedelta, gt=dt.timedelta()),
    bounded(float, gt=1, lt=2),
    bounded(float, multiple_of=0.01, ge=0, le=10**6),
    bounded(float, multiple_of=0.5),
    bounded(float, multiple_of=3),
    bounded(int, multiple_of=7),
    bounded(int | float, gt=3),
    *(bounded(str, pattern=pattern) for pattern in PATTERNS),
    *(bounded(str, pattern=re.compile(pattern)) for pattern in PATTERNS),
]


def random_decimal(rng):
    digits = rng.choice([None, 2, 5, 12, 20])
    constraints = {"max_digits": digits, "decimal_places": rng.choice([None, 0, 1, 2])}
    constraints[rng.choice(["ge", "gt"])] = rng.choice([None, 0, Decimal("-12.5"), Decimal("0.07")])
    constraints[rng.choice(["le", "lt"])] = rng.choice([None, 1000, Decimal("9.95")])
    constraints["multiple_of"] = rng.choice([None, None, None, Decimal("0.1"), Decimal("0.25")])
    return bounded(Decimal, **constraints)


def random_class(rng, depth, **fields):
    for number in range(rng.randint(1, 3)):
        alias = rng.choice([None, None, f"Field {number}"])
        field = Field(alias=alias) if rng.random() < 0.7 else Field(None, alias=alias)
        fields[f"f{number}"] = (random_type(rng, depth), field)
    config = ConfigDict(
        extra=rng.choice(["ignore", "allow", "forbid"]),
        strict=rng.random() < 0.2,
        str_strip_whitespace=rng.random() < 0.2,
    )
    return create_model(f"Model{rng.randrange(10**9)}", __config__=config, **fields)


def random_type(rng, depth):
    if depth == 0:
        return random_decimal(rng) if rng.random() < 0.15 else rng.choice(LEAVES)

    def inner():
        return random_type(rng, rng.randrange(depth))

    def tagged():
        tags = [(Literal[tag], rng.choice([tag, ...])) for tag in ("cat", "dog")]
        branches = tuple(random_class(rng, depth - 1, kind=tag) for tag in tags)
        return Annotated[Union[branches], Field(discriminator="kind")]  # noqa: UP007

    makers = [
        lambda: list[inner()],
        lambda: rng.choice([Sequence, deque])[inner()],
        lambda: tuple[inner(), inner()],
        lambda: rng.choice([set, frozenset])[rng.choice([str, int, Colour, dt.date])],
        lambda: rng.choice([dict, OrderedDict])[rng.choice(KEYS), inner()],
        lambda: Union[inner(), inner()],  # noqa: UP007
        lambda: TypedDict("Record", {"a": inner(), "b": inner()}, total=rng.random() < 0.5),
        lambda: NamedTuple("Pair", [("a", inner()), ("b", inner())]),
        lambda: dataclasses.make_dataclass("Data", [("a", inner()), ("b", inner())]),
        lambda: random_class(rng, depth - 1),
        lambda: random_class(rng, depth - 1),
        tagged,
    ]
    return rng.choice(makers)()
