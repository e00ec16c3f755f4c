"""Sources, tokenizers, errors, the cache and diff."""

import _thread
import dataclasses
import json
import pickle
import random
import signal
import threading

import pydantic
import pytest

import sgc
from support import TAG, TOKENIZERS, Review, sample, text_of

BYTE_LEVEL = TOKENIZERS / "byte-level"
# Its automaton has 2^30 states, so with the limits lifted a compile runs until it is stopped.
ENDLESS = {"type": "string", "pattern": "a[ab]{30}$", "not": {"pattern": "b[ab]{29}$"}}
NO_LIMITS = {"max_pattern_states": 2**40, "max_schema_steps": 2**60, "max_states": 2**40}


def accepts(grammar, text):
    matcher = grammar.matcher()
    return matcher.accept_bytes(text) and matcher.is_accepting()


@dataclasses.dataclass
class Point:
    x: int


@pytest.mark.parametrize(
    ("method", "source", "good", "bad"),
    [
        ("json_schema", '{"type": "integer"}', "12", "1.5"),
        ("json_schema", b'\xef\xbb\xbf{"type": "null"}', "null", "1"),
        ("json_schema", {"enum": ["한", 2**70]}, '"한"', '"a"'),
        ("json_schema", True, "[]", "["),
        ("json_schema", Point, '{"x": 1}', "{}"),
        ("json_schema", list[Point], '[{"x": 1}]', '{"x": 1}'),
        ("json_schema", pydantic.TypeAdapter(int | None), "null", '"a"'),
        ("gbnf", 'root ::= "a"+', "aa", ""),
        ("ebnf", 'root = "a", {"b"};', "abb", "b"),
        ("lark", 'start: "a" "b"?', "ab", "b"),
        ("llguidance", "start: /a|ab/", "ab", "b"),
        ("regex", r"\d{2}", "42", "4"),
        ("choice", ("yes", "no"), "no", "maybe"),
        ("structural_tag", TAG, "so <f>1</f>", "so <f>2</f>"),
        ("compile", 'root ::= "x"', "x", "y"),
    ],
)
def test_every_kind_of_source(compiler, method, source, good, bad):
    grammar = getattr(compiler, method)(source)
    assert (accepts(grammar, good), accepts(grammar, bad)) == (True, False)


def test_plain_json(compiler):
    assert accepts(compiler.json(), "[1]")
    objects = compiler.json(objects_only=True, closed_objects=True)
    assert (accepts(objects, '{"a": 1}'), accepts(objects, "[1]")) == (True, False)


def test_outputs_of_a_pydantic_model_validate(compiler):
    grammar, rng = compiler.json_schema(Review), random.Random(0)
    assert grammar.name == "Review"
    for _ in range(20):
        Review.model_validate_json(text_of(sample(grammar, rng), grammar.vocabulary), strict=True)


def test_a_path_object_is_a_file_with_its_neighbours_and_a_string_is_not(compiler, tmp_path):
    (tmp_path / "flag.json").write_text('{"type": "boolean"}')
    (path := tmp_path / "main.json").write_text('{"$ref": "flag.json"}', encoding="utf-16")
    grammar = compiler.compile(path)
    assert (grammar.name, grammar.format, accepts(grammar, "true")) == ("main", "json-schema", True)
    with pytest.raises(sgc.CompileError):
        compiler.json_schema(str(path))
    with pytest.raises(sgc.CompileError, match="flag"):
        compiler.json_schema({"$ref": str(tmp_path / "flag.json")})
    with pytest.raises(FileNotFoundError):
        compiler.gbnf(tmp_path / "missing.gbnf")


def test_options(compiler):
    schema = {"type": "object", "properties": {"a": {"type": "null"}}}
    grammar = compiler.json_schema(schema, whitespace="compact", closed_objects=True)
    texts = ['{"a":null}', '{"a": null}', '{"b":1}']
    assert [accepts(grammar, text) for text in texts] == [True, False, False]
    with pytest.raises(TypeError, match="'closed' is not an option"):
        compiler.json_schema(schema, closed=True)
    with pytest.raises(ValueError, match="compact, spaced"):
        compiler.json_schema(schema, whitespace="tight")


def test_an_error_has_its_place_and_survives_pickling(compiler):
    with pytest.raises(sgc.CompileError) as caught:
        compiler.gbnf('root ::= "a"\n  | vlaue\nvalue ::= "b"')
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.line, error.column) == ("undefined-rule", 2, 5)
    assert "value" in error.help
    assert "| vlaue" in str(error)
    with pytest.raises(sgc.CompileError) as caught:
        compiler.json_schema({"properties": {"a": {"type": "text"}}})
    assert caught.value.pointer.startswith("/properties/a")


def test_odd_sources_are_exceptions(compiler):
    deep = {}
    for _ in range(50_000):
        deep = {"items": deep}
    for source in [deep, "[" * 100_000, "\ud800", b"\xff", "", None, {"minimum": float("nan")}]:
        with pytest.raises(sgc.CompileError):
            compiler.json_schema(source)
    with pytest.raises(TypeError, match="not an instance"):
        compiler.json_schema(Review(sentiment="positive", stars=1, summary=""))


def test_warnings_point_at_the_caller(compiler):
    with pytest.warns(sgc.CompileWarning, match="spare") as caught:
        compiler.gbnf('root ::= "a"\nspare ::= "b"')
    assert caught[0].filename == __file__


def test_a_timeout_stops_a_compile(compiler):
    with pytest.raises(sgc.CompileError) as caught:
        compiler.json_schema(ENDLESS, timeout=0.05, **NO_LIMITS)
    assert caught.value.code == "deadline"


def test_a_compile_releases_the_gil_and_obeys_ctrl_c(compiler):
    # A background job starts with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread runs only if the GIL is free.
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        compiler.json_schema(ENDLESS, timeout=30, **NO_LIMITS)
    signal.signal(signal.SIGINT, before)
    assert caught.value.__context__ is None, "the compile ran to its deadline"


def test_every_form_of_a_tokenizer_gives_one_vocabulary(compiler):
    import tokenizers
    import transformers

    forms = [
        str(BYTE_LEVEL),
        TOKENIZERS / "byte-level.gguf",
        tokenizers.Tokenizer.from_file(str(BYTE_LEVEL / "tokenizer.json")),
        transformers.PreTrainedTokenizerFast.from_pretrained(BYTE_LEVEL),
        pickle.loads(pickle.dumps(compiler.vocabulary)),
    ]
    for form in forms:
        vocabulary = sgc.Compiler(form).vocabulary
        assert vocabulary.fingerprint == compiler.vocabulary.fingerprint
        assert vocabulary.end_tokens == compiler.vocabulary.end_tokens
        think = vocabulary.special_token("<think>")
        assert sgc.Compiler(form, end_tokens=[think]).vocabulary.end_tokens == [think]


def test_bad_tokenizers(tmp_path):
    with pytest.raises(sgc.TokenizerError, match="no such file"):
        sgc.Compiler(str(tmp_path / "missing"))
    with pytest.raises(sgc.TokenizerError, match="no tokenizer here"):
        sgc.Compiler(tmp_path)
    with pytest.raises(TypeError, match="not int"):
        sgc.Compiler(3)


@pytest.mark.parametrize("config", [{}, {"eos_token_id": 99}])
def test_end_tokens_stand_in_for_missing_or_wrong_ones(tmp_path, config):
    (tmp_path / "tokenizer.json").write_text('{"model": {"vocab": {"a": 0, "<stop>": 1}}}')
    (tmp_path / "generation_config.json").write_text(json.dumps(config))
    with pytest.raises(sgc.TokenizerError):
        sgc.Compiler(tmp_path)
    assert sgc.Compiler(tmp_path, end_tokens=[1]).vocabulary.end_tokens == [1]
    with pytest.raises(ValueError, match="cannot be empty"):
        sgc.Compiler(tmp_path, end_tokens=[])


def test_a_folder_is_not_a_cache(tmp_path):
    with pytest.raises(TypeError, match=r"an sgc\.Cache, not str"):
        sgc.Compiler(BYTE_LEVEL, cache=str(tmp_path))


def test_the_cache_is_shared_through_its_folder():
    first, second = sgc.Compiler(BYTE_LEVEL), sgc.Compiler(BYTE_LEVEL)
    assert first.json_schema(Review).to_bytes() == second.json_schema(Review).to_bytes()
    assert (first.cache.stats()["misses"], second.cache.stats()["misses"]) == (1, 0)
    second.cache.clear()
    second.json_schema(Review)
    assert second.cache.stats()["misses"] == 1
    assert sgc.Compiler(BYTE_LEVEL, cache=False).cache is None


def test_prebuilt_grammars_answer_with_their_own_options(compiler, tmp_path):
    compiler.json_schema(Review, whitespace="compact").save(tmp_path / "review.sgc", thin=True)
    server = sgc.Compiler(BYTE_LEVEL, cache=sgc.Cache())
    assert server.preload(tmp_path) == 1
    request = json.dumps(Review.model_json_schema() | {"description": "Reworded."})
    spaced = '{"sentiment": "positive", "stars": 1, "summary": ""}'
    assert not accepts(server.json_schema(request), spaced)
    assert server.cache.stats()["misses"] == 0
    assert accepts(server.json_schema(request, whitespace="spaced"), spaced)
    counts = [server.cache.stats()[name] for name in ("prebuilt_hits", "hits", "misses")]
    assert counts == [1, 0, 1]
    with pytest.raises(sgc.ArtifactError, match=r"review\.sgc: wrong tokenizer"):
        sgc.Compiler(TOKENIZERS / "sentencepiece").preload(tmp_path)


def test_a_folder_may_hold_the_artifacts_of_several_tokenizers(tmp_path, caplog):
    tokenizers = {"first": BYTE_LEVEL, "second": TOKENIZERS / "sentencepiece"}
    for name, tokenizer in tokenizers.items():
        sgc.Compiler(tokenizer).json_schema(Review).save(tmp_path / f"{name}.sgc")
    for name, other in [("first", "second"), ("second", "first")]:
        caplog.clear()
        server = sgc.Compiler(tokenizers[name], cache=sgc.Cache())
        assert server.preload(tmp_path) == 1
        server.json_schema(Review)
        assert server.cache.stats()["prebuilt_hits"] == 1
        (message,) = caplog.messages
        assert f"{other}.sgc is left out" in message


def test_diff(compiler):
    old, new = {"enum": ["a"]}, {"enum": ["a", "b"]}
    difference = sgc.diff(old, new)
    assert (difference.verdict, difference.only_old, difference.only_new) == ("wider", [], ['"b"'])
    assert sgc.diff(compiler.json_schema(new), old).verdict == "narrower"
    assert sgc.diff("a+", "aa*", format="regex").verdict == "equal"
