"""`Compiler.tools`, `Grammar.parse` and `detect_tool_format`."""

import json
import pickle

import pydantic
import pytest
import transformers

import sgc
from support import REVIEW, TOKENIZERS, Review

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
TOOLS = [{"name": "count", "inputSchema": SCHEMA}, {"name": "stop"}]
TEMPLATE = (
    "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}{% for c in m.tool_calls or [] %}"
    "[TOOL_CALLS]{{ c.function.name }}[ARGS]{{ c.function.arguments | tojson }}{% endfor %}"
    "</s>{% endfor %}{% if add_generation_prompt %}<|assistant|>{% endif %}"
)
COUNT, STOP = '[TOOL_CALLS]count[ARGS]{"n": 1}', "[TOOL_CALLS]stop[ARGS]{}"


def allows(grammar, text):
    try:
        grammar.parse(text)
    except sgc.ParseError:
        return False
    return True


def test_a_turn_parses_to_a_message_even_from_an_artifact(compiler):
    grammar = pickle.loads(pickle.dumps(compiler.tools(TOOLS, "mistral")))
    assert grammar.parse("[THINK]Hm.[/THINK]So." + COUNT) == {
        "role": "assistant",
        "content": "So.",
        "reasoning_content": "Hm.",
        "tool_calls": [{"type": "function", "function": {"name": "count", "arguments": {"n": 1}}}],
    }
    for text, code in [(COUNT[:-1], "unfinished"), (COUNT.replace("1", "x"), "rejected")]:
        with pytest.raises(sgc.ParseError) as raised:
            grammar.parse(text)
        assert pickle.loads(pickle.dumps(raised.value)).code == code


def test_other_grammars_parse_to_their_value_or_their_text(compiler):
    assert compiler.json_schema(Review).parse(REVIEW) == json.loads(REVIEW)
    assert compiler.regex("[0-9]+").parse("12") == "12"


@pytest.mark.parametrize("tools", [TOOLS, {"tools": TOOLS}, json.dumps(TOOLS)])
@pytest.mark.parametrize(
    ("keywords", "allowed"),
    [
        ({}, ["Yes.", REVIEW, COUNT, STOP, COUNT + STOP]),
        ({"tool_choice": "none"}, ["Yes.", REVIEW]),
        ({"tool_choice": "required", "parallel": False}, [COUNT, STOP]),
        ({"tool_choice": "stop"}, [STOP]),
        ({"tool_choice": {"type": "tool", "name": "count"}}, [COUNT]),
        ({"response_format": Review}, [REVIEW, COUNT, STOP, COUNT + STOP]),
    ],
)
def test_the_keywords_narrow_the_turn(compiler, tools, keywords, allowed):
    grammar = compiler.tools(tools, "mistral", **keywords)
    texts = ["Yes.", REVIEW, COUNT, STOP, COUNT + STOP]
    assert [text for text in texts if allows(grammar, text)] == allowed


def test_an_sdks_tool_objects_are_read(compiler):
    class Tool(pydantic.BaseModel):
        name: str
        input_schema: dict = pydantic.Field(alias="inputSchema")

    assert allows(compiler.tools([Tool(**TOOLS[0])], "mistral"), COUNT)


def test_auto_reads_the_tokenizers_template(compiler):
    assert sgc.detect_tool_format(TEMPLATE) == "mistral"
    assert sgc.detect_tool_format("{{ messages }}") is None
    tokenizer = transformers.AutoTokenizer.from_pretrained(TOKENIZERS / "byte-level")
    tokenizer.chat_template = {"default": "", "tool_use": TEMPLATE}
    given = sgc.Compiler(compiler.vocabulary, chat_template=TEMPLATE)
    for each in (sgc.Compiler(tokenizer), given):
        assert each.tools(TOOLS).parse(COUNT)["tool_calls"]
    with pytest.raises(sgc.CompileError, match="no tool format fits"):
        compiler.tools(TOOLS)


def test_a_prebuilt_turn_answers_auto_and_the_cache_tells_choices_apart(compiler, tmp_path):
    compiler.tools(TOOLS, "mistral", reasoning="off").save(tmp_path / "turn.sgc")
    serving = sgc.Compiler(compiler.vocabulary, chat_template=TEMPLATE, cache=sgc.Cache())
    serving.preload(tmp_path / "turn.sgc")
    assert allows(serving.tools(TOOLS), COUNT)
    assert serving.cache.stats()["misses"] == 0
    assert allows(serving.tools({"tools": TOOLS}), COUNT + STOP)
    assert not allows(serving.tools({"tools": TOOLS}, parallel=False), COUNT + STOP)
    assert not allows(serving.tools({"tools": TOOLS}, tool_choice="required"), "Yes.")


def test_a_format_can_be_a_file(compiler, tmp_path):
    (path := tmp_path / "mine.yaml").write_text('call: "<go ${name}>${arguments}"', "utf-16")
    assert compiler.tools(TOOLS, path).parse("<go stop>{}")["tool_calls"]
