"""The installed host's real HTTP server with SmolLM2, driven through the `openai` client.

`first` is a team's first deployment. `second` is the next one, which runs beside it and shares its
cache. Its model reasons, it has a token budget, and its artifacts come from the first's traffic.
"""

import json
import os
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import openai
import pytest

import sgc
from servers import HOST, MODEL, VERSION, Server, constrained, download_model, sgc_flags
from support import BUILT, TOKENIZERS
from tool_parsers import NAMED, PARAMETERS, WEATHER, constraints, tools

HAS_DRAFTS = HOST == "vllm" and VERSION.startswith("0.33.")
PREBUILT = {
    "type": "object",
    "properties": {"sky": {"enum": ["clear", "grey"]}, "rain": {"type": "boolean"}},
    "required": ["sky", "rain"],
    "additionalProperties": False,
}
# The model does not end this string of its own accord.
STORY = {
    "type": "object",
    "properties": {"story": {"type": "string", "pattern": "^( and so on)*§$"}},
    "required": ["story"],
    "additionalProperties": False,
}
UNENFORCEABLE = {"type": "string", "pattern": r"^(a+)\1$"}


def slow(seed):
    """A schema that takes many seconds to compile, by its size alone."""
    fields = {f"{seed}{i}": {"pattern": f"^{i}[a-z]{{3,9}}-[0-9]+{i}$"} for i in range(12_000)}
    return {"type": "object", "properties": fields, "additionalProperties": False}


def eventually(condition):
    """Logs and metrics follow a request by a moment."""
    for _ in range(600):
        if value := condition():
            return value
        time.sleep(0.1)
    pytest.fail("this never came true")


class Counts:
    """How a server's metrics have grown since this was made."""

    def __init__(self, server):
        self.server = server
        # Earlier requests have to be counted first.
        time.sleep(1.5)
        self.before = server.metrics()

    def __getitem__(self, name):
        name = name if "-" in name else f"sgc_{name}"
        return self.server.metrics().get(name, 0) - self.before.get(name, 0)

    def reach(self, **expected):
        expected = {f"{name}_total": count for name, count in expected.items()}
        eventually(lambda: all(self[name] >= count for name, count in expected.items()))
        assert {name: self[name] for name in expected} == expected


def answer(server, schema, **fields):
    """A finished output, which jsonschema has validated."""
    (choice,) = server.chat(**constrained("json", schema), **fields).choices
    assert choice.finish_reason == "stop"
    jsonschema.validate(value := json.loads(choice.message.content), schema)
    return value


def has_crashed(server):
    """A host may print tracebacks as it starts, about modules that a CPU does not need."""
    return "Traceback" in server.log().partition("is the backend for structured outputs")[2]


def refusal(server, **fields):
    with pytest.raises(openai.BadRequestError) as caught:
        server.chat(**fields)
    return caught.value.message


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("deployment")


@pytest.fixture(scope="module")
def first(folder):
    compiler, artifacts = sgc.Compiler(MODEL, cache=False), folder / "artifacts"
    artifacts.mkdir()
    with pytest.warns(sgc.CompileWarning):
        grammars = [
            compiler.json_schema(PREBUILT, name="forecast"),
            compiler.json_schema(UNENFORCEABLE, name="loose", lenient=True),
            compiler.regex("[a-z]{3}!", name="slow-masks", max_table_steps=1),
        ]
    sgc.Grammar.save_all(grammars, artifacts / "ours.sgc", thin=True)
    sgc.Compiler(TOKENIZERS / "byte-level", cache=False).regex("a").save(artifacts / "other.sgc")
    settings = {"artifacts": artifacts, "cache": folder / "cache", "compile_threads": 1}
    settings |= {"save_sources": folder / "traffic", "timeout": 20}
    with Server(folder / "first.log", sgc_flags(settings)) as server:
        yield server


def test_the_start_is_logged(first):
    log = first.log()
    assert "sgc: loaded 3 prebuilt grammars" in log
    assert "sgc: the prebuilt `loose` does not enforce" in log
    assert "other.sgc is left out" in log
    assert "have been tested" not in log


def test_each_kind_of_constraint(first):
    answer(first, WEATHER)
    tag = {"type": "const_string", "value": "<ok>"}
    for kind, text, output in [
        ("regex", "[0-9]{3}", "[0-9]{3}"),
        ("grammar", 'root ::= "a" ("b" | "c")', "a[bc]"),
        ("grammar", 'start: "::=" WORD\nWORD: "x" | "y"', "::=[xy]"),
        ("structural_tag", {"type": "structural_tag", "format": tag}, "<ok>"),
    ]:
        assert re.fullmatch(
            output, first.chat(**constrained(kind, text)).choices[0].message.content
        )
    reply = first.chat(response_format={"type": "json_object"}, max_tokens=3)
    assert reply.choices[0].message.content.startswith("{")


def test_streaming_and_several_choices(first):
    texts = ["", ""]
    sampling = {"temperature": 1.0 if HOST == "vllm" else 0}
    for chunk in first.chat(**constrained("json", WEATHER), stream=True, n=2, **sampling):
        for choice in chunk.choices:
            texts[choice.index] += choice.delta.content or ""
    for text in texts:
        jsonschema.validate(json.loads(text), WEATHER)


@pytest.mark.skipif(HOST != "vllm", reason="these are vLLM's")
@pytest.mark.parametrize("option", [{"disable_any_whitespace": True}, {"whitespace_pattern": ""}])
def test_a_requests_own_options(first, option):
    fields = {"json": {**PREBUILT, "additionalProperties": True}, **option}
    reply = first.chat(extra_body={"structured_outputs": fields}, max_tokens=25)
    assert re.match(r'{"sky":"\w+","rain":[tf]', reply.choices[0].message.content)


def test_hits_misses_and_fallback_masks_are_counted(first):
    counts, new = Counts(first), {"enum": ["counted"]}
    for schema in [
        PREBUILT,
        PREBUILT,
        {"title": "Sky", **PREBUILT},
        new,
        new,
        {"title": "A", **new},
    ]:
        answer(first, schema)
    counts.reach(prebuilt_hits=3, cache_hits=2, cache_misses=1, fallback_masks=0)
    assert counts["compile_seconds_count"] == 1
    assert counts["compile_seconds_sum"] > 0
    reply = first.chat(**constrained("regex", "[a-z]{3}!"))
    assert re.fullmatch("[a-z]{3}!", reply.choices[0].message.content)
    eventually(lambda: counts["fallback_masks_total"])


def test_a_near_miss_is_logged_with_its_reason(first):
    answer(first, json.loads(json.dumps(PREBUILT, sort_keys=True)))
    reason = "close to the prebuilt grammar `forecast`, but it has the keys of `#` in another order"
    eventually(lambda: reason in first.log())


def test_a_bad_constraint_gets_its_place_and_cause(first):
    counts = Counts(first)
    dangling = constrained("json", {"properties": {"a": {"$ref": "#/$defs/gone"}}})
    for _ in range(2):
        assert "#/properties/a/$ref" in refusal(first, **dangling)
    assert "error[unsupported-regex]" in refusal(
        first, **constrained("json", {"pattern": r"(b)\1"})
    )
    assert "error[" in refusal(first, **constrained("regex", "(a"))
    assert "error[" in refusal(first, **constrained("grammar", "root ::= gone"))
    counts.reach(refusals=5)
    assert counts["unresolved-ref"] == 2
    assert "sgc: refused a constraint: error[unsupported-regex]" in first.log()
    answer(first, PREBUILT)


def test_only_a_new_grammar_waits_for_a_compile(first):
    answer(first, WEATHER)
    counts = Counts(first)

    def outcome(schema, **fields):
        try:
            return first.chat(**constrained("json", schema), max_tokens=1, **fields).object
        except openai.APIError as error:
            return type(error)

    with ThreadPoolExecutor() as threads:
        waiting = [threads.submit(outcome, slow("a")) for _ in range(3)]
        counts.reach(cache_misses=1)
        # This client hangs up while its compile is waiting for the only thread.
        assert outcome({"const": "abandoned"}, timeout=1) is openai.APITimeoutError
        assert outcome(PREBUILT) == outcome(WEATHER) == "chat.completion"
        assert counts["compile_seconds_count"] == 0
        assert len({request.result() for request in waiting}) == 1
    answer(first, {"const": "afterwards"})
    counts.reach(cache_misses=2)


def test_a_client_hangs_up_in_the_middle_of_an_output(first):
    with first.chat(**constrained("json", STORY), stream=True, max_tokens=900) as stream:
        assert any(chunk.choices[0].delta.content for chunk in stream)
    answer(first, PREBUILT)
    running = "vllm:num_requests_running" if HOST == "vllm" else "sglang:num_running_reqs"
    eventually(lambda: first.metrics()[running] == 0)
    assert not has_crashed(first)


CALL = '<tool_call>\n{"name": "weather", "arguments": {"town": "%s", "days": 9}}\n</tool_call>'


def calls(server, stream=False, per_turn=1, **fields):
    """The names of the calls in a turn. The model has been shown calls that break the schema."""
    messages = []
    for city in ["Rome", "Bern", "Kyiv"]:
        # vLLM's grammar for this format has nothing between two calls.
        shown = ("" if HOST == "vllm" else "\n").join([CALL % city] * per_turn)
        messages += [{"role": "user", "content": city}, {"role": "assistant", "content": shown}]
    messages.append({"role": "user", "content": "Oslo"})
    reply = server.chat(messages=messages, tools=tools(), stream=stream, max_tokens=150, **fields)
    choices = [it for chunk in reply for it in chunk.choices] if stream else reply.choices
    made = {}
    for choice in choices:
        for index, call in enumerate((choice.delta if stream else choice.message).tool_calls or []):
            parts = made.setdefault(call.index if stream else index, ["", ""])
            parts[0] += call.function.name or ""
            parts[1] += call.function.arguments or ""
    assert choices[-1].finish_reason in ("tool_calls", "stop")
    for name, arguments in made.values():
        jsonschema.validate(json.loads(arguments), PARAMETERS[name])
    return [name for name, _ in made.values()]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("choice", ["auto", "required", NAMED], ids=["auto", "required", "named"])
def test_a_tool_is_called(first, choice, stream):
    assert calls(first, stream, tool_choice=choice) == ["weather"]


@pytest.mark.parametrize("stream", [False, True])
def test_parallel_calls(first, stream):
    assert len(calls(first, stream, per_turn=2, tool_choice="required")) > 1
    # SGLang's grammar for this format does not limit the calls.
    if HOST == "vllm":
        assert len(calls(first, stream, 2, tool_choice="required", parallel_tool_calls=False)) == 1


def test_the_grammar_of_every_tool_parser_is_served(first):
    """Those that need another model's tokens are left to `test_tool_parsers.py`."""
    made = {it for all_made in constraints().values() for it in all_made}
    portable = [(kind, text) for kind, text in sorted(made) if '"type": "token' not in text]
    counts = Counts(first)
    with ThreadPoolExecutor(16) as threads:
        replies = list(
            threads.map(lambda it: first.chat(**constrained(*it), max_tokens=1), portable)
        )
    assert len(replies) > 100
    counts.reach(refusals=0)


def save_thinker(folder):
    """SmolLM2 with `<think>` in its prompt, and `</think>` in the place of its full stop. So its
    first sentence is its reasoning."""
    source = download_model()
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("vocab.json", "merges.txt"))
    tokenizer = json.loads((source / "tokenizer.json").read_text())
    config = json.loads((source / "tokenizer_config.json").read_text())
    ids = tokenizer["model"]["vocab"]
    opening, spare, stop = ids.pop("<repo_name>"), ids.pop("<reponame>"), ids["."]
    ids |= {"<think>": opening, "</think>": stop, ".": spare}
    for id, token in [(opening, "<think>"), (spare, "</think>")]:
        tokenizer["added_tokens"][id] |= {"id": ids[token], "content": token, "special": False}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    # The tags stand where they do not disturb the model, which has never seen them.
    template = "{{ '<think></think>' if enable_thinking is false else '<think>' }}"
    template += config["chat_template"]
    kept = {name: config[name] for name in ("bos_token", "eos_token", "pad_token", "unk_token")}
    kept |= {"chat_template": template, "tokenizer_class": "PreTrainedTokenizerFast"}
    (folder / "tokenizer_config.json").write_text(json.dumps(kept))
    (folder / "special_tokens_map.json").unlink()


SEEN = [("json", {"enum": ["seen"]}), ("regex", "seen[0-9]"), ("grammar", 'root ::= "seen"')]
NO_THINKING = {"extra_body": {"chat_template_kwargs": {"enable_thinking": False}}}


@pytest.fixture(scope="module")
def second(first, folder):
    traffic = folder / "traffic"
    for file in traffic.glob("*.json"):
        file.unlink()
    for kind, text in SEEN:
        first.chat(**constrained(kind, text))
    first.chat(tools=tools(parameters={"seen": WEATHER}), tool_choice="required", max_tokens=1)
    eventually(lambda: len(list(traffic.glob("*.json"))) == len(SEEN) + 1)
    save_thinker(folder / "thinker")
    manifest = traffic / "sgc.toml"
    text = manifest.read_text().replace("[tokenizers]", '[tokenizers]\nnext = "../thinker"')
    manifest.write_text(text)
    subprocess.run([BUILT / "sgc", "build", "--manifest-path", manifest], check=True)

    # The server takes itself for a release that does not exist yet.
    metadata = folder / "site" / f"{HOST}-99.0.dist-info" / "METADATA"
    metadata.parent.mkdir(parents=True)
    metadata.write_text(f"Metadata-Version: 2.1\nName: {HOST}\nVersion: 99.0\n")
    path = {"PYTHONPATH": f"{folder / 'site'}:{os.environ['PYTHONPATH']}"}

    settings = {
        "artifacts": traffic / "target/sgc",
        "cache": folder / "cache",
        "token_budget": True,
    }
    flags = [*sgc_flags(settings), "--reasoning-parser", "qwen3"]
    if HAS_DRAFTS:
        drafts = {"method": "ngram", "num_speculative_tokens": 3, "prompt_lookup_max": 2}
        flags += ["--speculative-config", json.dumps(drafts)]
    with Server(folder / "second.log", flags, folder / "thinker", path) as server:
        yield server


def test_an_unknown_release_starts_with_a_warning(second):
    assert f"sgc: {HOST} 99.0 has the hooks" in second.log()


def test_saved_traffic_is_prebuilt_in_the_next_deployment(second):
    counts = Counts(second)
    for kind, text in SEEN:
        assert "seen" in second.chat(**constrained(kind, text)).choices[0].message.content
    second.chat(tools=tools(parameters={"seen": WEATHER}), tool_choice="required", max_tokens=1)
    counts.reach(prebuilt_hits=len(SEEN) + 1, cache_misses=0)


def test_replicas_share_a_cache_folder(first, second, folder):
    for server, model in [(first, MODEL), (second, folder / "thinker")]:
        replica = sgc.Compiler(model, cache=sgc.Cache(folder / "cache"))
        replica.json_schema({"const": "theirs"})
        counts = Counts(server)
        assert [answer(server, {"const": it}) for it in ("theirs", "ours")] == ["theirs", "ours"]
        counts.reach(cache_hits=1, cache_misses=1)
        replica.json_schema({"const": "ours"})
        assert replica.cache.stats()["hits"] == 1


def reasoning_of(message):
    return getattr(message, "reasoning", None) or getattr(message, "reasoning_content", None)


def test_the_grammar_starts_after_the_reasoning(second):
    counts = Counts(second)
    (choice,) = second.chat(**constrained("json", PREBUILT), max_tokens=300).choices
    assert len(reasoning_of(choice.message).split()) > 2
    jsonschema.validate(json.loads(choice.message.content), PREBUILT)
    assert choice.finish_reason == "stop"
    counts.reach(budget_closures=0)
    offered = tools(parameters={"weather": WEATHER})
    (choice,) = second.chat(tools=offered, tool_choice=NAMED, max_tokens=120).choices
    assert len(reasoning_of(choice.message).split()) > 2
    jsonschema.validate(json.loads(choice.message.tool_calls[0].function.arguments), WEATHER)


@pytest.mark.parametrize("thinking", [{}, NO_THINKING], ids=["after reasoning", "at once"])
def test_an_output_that_the_budget_closes_is_valid_and_finishes_with_length(second, thinking):
    counts = Counts(second)
    extras = {"skip_special_tokens": False, **thinking.get("extra_body", {})}
    fields = {**constrained("json", STORY), "extra_body": extras}
    reply = second.chat(**fields, max_tokens=80)
    jsonschema.validate(json.loads(reply.choices[0].message.content), STORY)
    assert (reply.choices[0].finish_reason, reply.usage.completion_tokens < 80) == ("length", True)
    choices = [it for chunk in second.chat(**fields, stream=True) for it in chunk.choices]
    jsonschema.validate(json.loads("".join(it.delta.content or "" for it in choices)), STORY)
    assert choices[-1].finish_reason == "length"
    counts.reach(budget_closures=2)
    if HAS_DRAFTS:
        assert second.metrics()["vllm:spec_decode_num_accepted_tokens_total"] > 0


def test_a_call_that_the_budget_closes_is_not_reported_as_one_to_run(second):
    counts = Counts(second)
    offered = tools(parameters={"tell": STORY})
    reply = second.chat(tools=offered, tool_choice="required", **NO_THINKING)
    assert reply.choices[0].finish_reason == "length"
    counts.reach(budget_closures=1)


def test_a_budget_too_small_for_any_output_cuts_it(second):
    reply = second.chat(**constrained("json", PREBUILT), **NO_THINKING, max_tokens=3)
    assert reply.choices[0].finish_reason == "length"
    assert not has_crashed(second)
