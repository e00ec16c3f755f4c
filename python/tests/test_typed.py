"""Grammars of types, against Pydantic's own validation."""

import datetime as dt
import itertools
import json
import pickle
import random
import re
from decimal import Decimal
from typing import Annotated, Any, Literal

import jsonschema
import pydantic
import pytest
from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

import sgc
from random_types import (
    COMPILER,
    KEYS,
    LEAVES,
    PATTERNS,
    Colour,
    bounded,
    random_output,
    random_type,
)
from support import Review


class Card(BaseModel):
    kind: Literal["card"] = "card"
    last_digits: str = Field(pattern=r"^\d{4}$")


class Transfer(BaseModel):
    kind: Literal["transfer"] = "transfer"
    bank: pydantic.HttpUrl


class Invoice(BaseModel):
    id: pydantic.UUID4
    customer: str = Field(pattern=r"^\w+( \w+)?$")
    issued: dt.datetime
    terms: dt.timedelta
    total: Decimal = Field(gt=0, max_digits=8, decimal_places=2)
    quantities: dict[int, int]
    payment: Card | Transfer = Field(discriminator="kind")
    corrects: "Invoice | None" = None


def accepts(grammar, text):
    matcher = grammar.matcher()
    return matcher.accept_bytes(text) and matcher.is_accepting()


def is_valid(adapter, text):
    try:
        adapter.validate_json(text)
    except pydantic.ValidationError:
        return False
    return True


def assert_outputs_validate(type_, grammar, rng, count):
    adapter = pydantic.TypeAdapter(type_)
    for _ in range(count):
        adapter.validate_json(random_output(grammar, rng))


@pytest.mark.parametrize("compile_type", [COMPILER.typed, COMPILER.json_schema])
def test_every_invoice_validates(compile_type):
    assert_outputs_validate(Invoice, compile_type(Invoice), random.Random(0), 200)


def test_every_output_of_each_plain_type_validates():
    for type_ in [*LEAVES, *(dict[key, int] for key in KEYS)]:
        assert_outputs_validate(type_, COMPILER.typed(type_), random.Random(0), 30)


def test_every_output_of_random_types_validates():
    for seed in range(150):
        rng = random.Random(seed)
        type_ = random_type(rng, depth=3)
        assert_outputs_validate(type_, COMPILER.typed(type_), rng, 8)


def test_what_pydantic_writes_is_an_output():
    invoice = Invoice(
        id="9f1c2d3e-4a5b-4c6d-8e7f-0a1b2c3d4e5f",
        customer="José Núñez",
        issued="2024-02-29T23:59:59.5+01:00",
        terms=dt.timedelta(days=400, hours=1, seconds=0.25),
        total="999999.90",
        quantities={-1: 2, 30: 4},
        payment=Transfer(bank="https://bank.example:8443/pay?to=a#b"),
    )
    assert COMPILER.typed(Invoice).parse(invoice.model_dump_json()) == invoice


@pytest.mark.parametrize("pattern", [*PATTERNS, *map(re.compile, PATTERNS)], ids=str)
def test_a_pattern_means_what_it_does_to_pydantic(pattern):
    type_ = bounded(str, pattern=pattern)
    grammar, adapter = COMPILER.typed(type_), pydantic.TypeAdapter(type_)
    for length in (1, 2, 3):
        for characters in itertools.product("aé٣²_ \u0301\u0085\ufeff", repeat=length):
            text = json.dumps("".join(characters), ensure_ascii=False)
            assert accepts(grammar, text) == is_valid(adapter, text), text


@pytest.mark.parametrize(
    "constraints",
    [
        {"gt": 0, "le": Decimal("19.05")},
        {"ge": Decimal("-9.9"), "lt": 0},
        {"gt": -10, "lt": Decimal("-0.5"), "decimal_places": 1},
        {"max_digits": 2},
        {"max_digits": 3, "decimal_places": 1, "ge": 0},
    ],
    ids=str,
)
def test_a_decimal_has_exactly_the_values_that_pydantic_takes(constraints):
    type_ = bounded(Decimal, **constraints)
    grammar, adapter = COMPILER.typed(type_), pydantic.TypeAdapter(type_)
    for hundredths in [*range(-1100, 2100, 5), 9990, 10000]:
        numeral = f"{Decimal(hundredths).scaleb(-2).normalize():f}"
        for text in (numeral, f'"{numeral}"'):
            assert accepts(grammar, text) == is_valid(adapter, text), text


@pytest.mark.parametrize(
    ("type_", "words"),
    [
        (Annotated[int, pydantic.AfterValidator(abs)], "the validator `abs`"),
        (pydantic.PastDate, "in the past"),
        (pydantic.Json[int], "JSON inside a string"),
        (pydantic.ByteSize, "Pydantic's check"),
        (pydantic.ImportString, "import_string"),
        (bounded(Decimal | int, gt=3), "Pydantic's check"),
        (bounded(dt.datetime, gt=dt.datetime(2020, 1, 1)), "bounds of a time"),
        (bounded(float, multiple_of=0.01), "beyond 1,000,000"),
        (bounded(float, multiple_of=0.1, ge=2e6), "inexact test"),
        (Literal[Colour.RED], "no JSON is equal to"),
        (Annotated[dt.date, pydantic.WithJsonSchema({"type": "string"})], "is replaced"),
        (set[tuple[int, list[int]]], "no hash"),
        (type[int], "a class"),
        (dict[tuple[int, int], int], "leaves the dictionary empty"),
    ],
)
def test_what_is_left_gets_a_warning_with_its_field(type_, words):
    with pytest.warns(sgc.CompileWarning, match=words) as caught:
        COMPILER.typed(pydantic.create_model("Form", when=(type_, ...)))
    assert "Form.when" in str(caught[0].message)
    assert (caught[0].message.code, caught[0].filename) == ("unvalidated", __file__)


def test_what_a_class_hides_from_its_schema_gets_a_warning():
    class Hidden(BaseModel):
        key: SkipJsonSchema[int]

        def model_post_init(self, context):
            assert self.key > 0

    with pytest.warns(sgc.CompileWarning) as caught:
        COMPILER.typed(Hidden)
    assert ["`key`" in str(it.message) for it in caught] == [True, False]


def test_a_class_is_closed_unless_it_allows_extras():
    class Loose(BaseModel):
        model_config = ConfigDict(extra="allow")

    class Outer(BaseModel):
        loose: Loose
        data: dict[str, Any]

    grammar = COMPILER.typed(Outer)
    assert accepts(grammar, '{"loose": {"a": 1}, "data": {"b": {"c": 2}}}')
    assert not accepts(grammar, '{"loose": {}, "data": {}, "junk": 1}')
    assert accepts(COMPILER.json_schema(Outer), '{"loose": {}, "data": {}, "junk": 1}')


def test_a_schema_with_no_gap_is_pydantics_own():
    assert json.loads(COMPILER.json_schema(Review).source) == Review.model_json_schema()
    jsonschema.Draft202012Validator.check_schema(sgc.schema_of(Invoice), format_checker=None)


def test_a_partial_value_shows_no_unfinished_number_or_enum():
    grammar = COMPILER.typed(Review)
    text = '{"sentiment": "negative", "stars": 2, "summary": "Né"}'
    values = [grammar.parse_partial(text[:end]) for end in range(len(text) + 1)]
    start = {"sentiment": "negative", "stars": 2}
    assert [value for value, _ in itertools.groupby(values)] == [
        None,
        {},
        {"sentiment": "negative"},
        start,
        *({**start, "summary": summary} for summary in ("", "N", "Né")),
    ]
    assert "stars" not in grammar.parse_partial('{"sentiment": "negative", "stars": 2')
    with pytest.raises(sgc.ParseError):
        grammar.parse_partial('{"stars"')
    with pytest.raises(sgc.ParseError, match="unfinished"):
        grammar.parse(text[:-1])


def test_a_type_survives_a_pickle_and_joins_an_artifact():
    text = 'Hm.</think>{"sentiment": "positive", "stars": 5, "summary": ""}'
    grammar = COMPILER.typed(Review, reasoning_end="</think>")
    loaded = sgc.TypedGrammar(sgc.Grammar.from_bytes(grammar.to_bytes()), Review)
    for copy in (pickle.loads(pickle.dumps(grammar)), loaded):
        assert copy.parse(text) == Review(sentiment="positive", stars=5, summary="")
