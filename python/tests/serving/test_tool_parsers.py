"""The grammar of every tool parser in the installed host, with XGrammar as the oracle."""

import json
import random

import numpy as np
import pytest
import xgrammar

import sgc
from servers import HOST
from sgc._serving import Service
from tool_parsers import PARAMETERS, constraints

# Some parsers name their model's special tokens by ids in this range, and one names this token.
SPECIAL_IDS, NAMED = range(199_900, 200_400), "<|close|>"
END, SIZE = 256, SPECIAL_IDS.stop
TOKENS = [*(bytes([byte]) for byte in range(END)), "<end>", NAMED]
# No text holds these.
TOKENS += [b"\xff%d" % id for id in range(len(TOKENS), SPECIAL_IDS.start)]
TOKENS += [f"<special{id}>" for id in SPECIAL_IDS]

ORDINARY = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "description": "Where.", "maxLength": 40},
        "day": {"type": "string", "format": "date"},
        "hours": {"type": "array", "items": {"type": "integer", "minimum": 0, "maximum": 23}},
        "code": {"type": "string", "pattern": r"^[A-Z]{2}\s?\d+$"},
        "mail": {"type": "string", "format": "email"},
        "unit": {"anyOf": [{"enum": ["C", "F"]}, {"type": "null"}], "default": None},
        "near": {"type": "object", "properties": {"km": {"type": "number"}}},
    },
    "required": ["city"],
}


@pytest.fixture(scope="module")
def service():
    settings = {"cache": False, "whitespace": "compact", "closed_objects": True}
    return Service(settings, sgc.Vocabulary(TOKENS, [END]), END, {})


def grammar_of(service, field, text):
    if HOST == "vllm":
        return service.answer({"structured_outputs": {field: text}}).grammar
    from sgc._sglang.backend import Backend

    made = getattr(Backend(service), f"dispatch_{field.replace('grammar', 'ebnf')}")(text)
    if hasattr(made, "error_message"):
        raise sgc.CompileError(made.error_message)
    return made.answer.grammar


def test_ordinary_tools_compile(service):
    found = constraints(PARAMETERS | {"weather": ORDINARY})
    refused = {}
    for parser, made in found.items():
        for field, text in made:
            try:
                grammar_of(service, field, text)
            except sgc.CompileError as error:
                refused[parser] = error.message
    assert refused == {}
    assert sum(map(bool, found.values())) > len(found) * 3 / 4


def sample(grammar, rng):
    """A random output of printable text, and of the special tokens that the grammar asks for."""
    matcher = grammar.matcher(max_tokens=grammar.min_tokens + 150)
    mask, tokens = sgc.allocate_bitmask(1, SIZE), []
    while not matcher.is_finished():
        matcher.fill_bitmask(mask)
        allowed = np.unpackbits(mask.view(np.uint8), bitorder="little").nonzero()[0]
        printable = allowed[(allowed < 127) & ((allowed >= 32) | (allowed == 10))]
        is_text = len(printable) and (len(allowed) > 1000 or rng.random() < 0.9)
        tokens.append(int(rng.choice(printable if is_text else allowed)))
        assert matcher.accept_token(tokens[-1])
    return tokens


def test_xgrammar_takes_what_sgc_writes(service):
    texts = [token if token == NAMED or isinstance(token, bytes) else b"\xff" for token in TOKENS]
    oracle = xgrammar.GrammarCompiler(xgrammar.TokenizerInfo(texts, stop_token_ids=[END]))
    compile = {
        "json": oracle.compile_json_schema,
        "grammar": oracle.compile_grammar,
        "structural_tag": oracle.compile_structural_tag,
    }
    rng, disputed = random.Random(0), {}
    # A tool that is not strict takes any key, and the two engines allow different ones.
    found = constraints(strictness=[True])
    parsers = {made: parser for parser, all_made in found.items() for made in all_made}
    for (field, text), parser in parsers.items():
        grammar = grammar_of(service, field, text)
        if field == "structural_tag" and "structures" in (tag := json.loads(text)):
            items = [xgrammar.StructuralTagItem(**item) for item in tag["structures"]]
            text = xgrammar.StructuralTag.from_legacy_structural_tag(items, tag["triggers"])
        matcher = xgrammar.GrammarMatcher(compile[field](text))
        tokens = sample(grammar, rng)
        for at, token in enumerate(tokens):
            if not matcher.accept_token(token):
                disputed[parser] = bytes(it for it in tokens[: at + 1] if it < END)
                break
    assert disputed == {}


@pytest.mark.skipif(HOST != "sglang", reason="only SGLang frames an answer")
@pytest.mark.parametrize("frame", ["InklingAnswerFrame", "MuseAnswerFrame"])
@pytest.mark.parametrize(
    ("kind", "text", "answer"),
    [
        ("json", '{"const": [1]}', b"[1]"),
        ("regex", "yes!", b"yes!"),
        ("ebnf", 'root ::= "yes!"', b"yes!"),
        ("ebnf", 'start: "yes!"', b"yes!"),
    ],
)
def test_an_answer_is_framed_as_a_reasoning_parser_asks(service, frame, kind, text, answer):
    from sglang.srt.parser import answer_frame

    from sgc._sglang.backend import Backend

    if not hasattr(answer_frame, frame):
        pytest.skip("this release has no such frame")
    tag = getattr(answer_frame, frame)().structural_tag
    backend = Backend(service)
    plain = getattr(backend, f"dispatch_{kind}")(text)
    framed = backend.compile_framed_grammar(
        plain, lambda content: tag(content, in_answer_block=False, max_think_tokens=5)
    )
    tokens = sample(framed.answer.grammar, random.Random(0))
    assert answer in bytes(token for token in tokens if token < END)
    assert any(token > END for token in tokens)
