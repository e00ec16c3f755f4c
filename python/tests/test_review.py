"""Explanations, pointers and what a diff says of breaking changes."""

import json

import pytest

import sgc
from support import Review


def test_an_explanation_has_the_path_the_lines_and_a_tokens_cause(compiler):
    grammar = compiler.json_schema(Review)
    explanation = grammar.explain('{"sentiment": "positive", "stars": ', token="7")
    assert (explanation.status, explanation.path) == ("unfinished", "$.stars")
    frame = explanation.stack[-1]
    assert grammar.source.splitlines()[frame["line"] - 1].strip() == frame["source"] == '"stars": {'
    assert explanation.token["rejection"]["keyword"] == "maximum"
    assert "$.stars breaks `maximum`" in str(explanation)
    assert grammar.explain(b'{"stars": 1').rejection["causes"] == ["key-order"]
    with pytest.raises(ValueError, match="no token 99999"):
        grammar.explain("", token=99999)


def test_each_token_is_explained_as_the_mask_has_it(compiler):
    grammar = compiler.gbnf('root ::= "t" word\nword ::= "he" | "o"')
    matcher = grammar.matcher()
    assert matcher.accept_bytes("t")
    for token in range(len(compiler.vocabulary)):
        verdict = grammar.explain("t", token).token
        assert verdict["allowed"] == bool(matcher.validate_tokens([token])), verdict
    assert [frame["name"] for frame in grammar.explain("t").stack] == ["root", "word"]


def test_a_path_may_end_in_a_pointer(compiler, tmp_path):
    schemas = {"Id": {"type": "integer", "format": "int8"}, "Ids": {"$ref": "#/schemas/Id"}}
    (tmp_path / "api.json").write_text(json.dumps({"schemas": schemas}))
    grammar = compiler.json_schema(tmp_path / "api.json#/schemas/Ids", openapi=True)
    assert grammar.name == "Ids"
    assert [grammar.explain(text).status for text in ("127", "128")] == ["complete", "rejected"]
    with pytest.warns(sgc.CompileWarning) as caught:
        compiler.json_schema(tmp_path / "api.json#/schemas/Id")
    assert caught[0].message.code == "unknown-format"


def test_a_diff_says_what_breaks_a_reader_and_what_was_reworded():
    old = {"description": "Old", "properties": {"a": {}}}
    new = {"description": "New", "properties": {"a": {}, "b": {}}, "required": ["b"]}
    diff = sgc.diff(old, new)
    assert (diff.verdict, diff.breaking) == ("narrower", True)
    assert diff.descriptions == ['description of #: "Old" -> "New"']
    assert not sgc.diff(old, old).breaking


def test_a_help_line_names_the_keyword_that_python_takes(compiler):
    with pytest.raises(sgc.CompileError) as error:
        compiler.json_schema({"type": "string", "pattern": r"(a)\1"})
    assert "lenient=True" in str(error.value)
    with pytest.raises(sgc.CompileError) as error:
        compiler.regex("a" * 100, max_source_size=50)
    assert (error.value.code, error.value.help) == (
        "too-large",
        "split it, or raise `max_source_size`",
    )
    help = compiler.json_schema(Review).explain('{"stars"').rejection["help"]
    assert help.endswith('`key_order="any"`')
