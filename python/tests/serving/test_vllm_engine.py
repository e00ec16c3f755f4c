"""The plugin inside vLLM's own `LLM`, input processor, engine core and scheduler.

Only the executor is replaced, by a model that follows a script and proposes spoiled drafts. vLLM
finds the plugin by its entry point.
"""

import json
import random
from concurrent.futures import Future

import numpy as np
import pytest
import torch
from vllm import LLM, EngineArgs, SamplingParams
from vllm.exceptions import VLLMValidationError
from vllm.sampling_params import StructuredOutputsParams
from vllm.v1.executor.abstract import Executor
from vllm.v1.kv_cache_interface import FullAttentionSpec
from vllm.v1.outputs import DraftTokenIds, ModelRunnerOutput
from vllm.v1.structured_output.backend_types import StructuredOutputOptions

import sgc
from support import CONSTRAINTS, REVIEW, TOKENIZERS, Review, bits, save_model

DRAFTS = 3
SCHEMA = Review.model_json_schema()


class ScriptedExecutor(Executor):
    """A model that says its request's script where the mask lets it, and else anything allowed.

    Its drafts are the script with some tokens spoiled.
    """

    def _init_executor(self):
        self.rng = random.Random(0)
        self.scripts, self.lengths, self.drafts_taken = {}, {}, 0

    def check_health(self):
        pass

    def collective_rpc(self, method, timeout=None, args=(), kwargs=None, non_block=False):
        block_size = self.vllm_config.cache_config.block_size
        spec = FullAttentionSpec(
            block_size=block_size, num_kv_heads=1, head_size=64, dtype=torch.half
        )
        return {
            "get_kv_cache_spec": [{"layer": spec}],
            "get_supported_kv_cache_layouts": [["LBNHC"]],
            "determine_available_memory": [1 << 24],
            "get_supported_tasks": [("generate",)],
        }.get(method, [])

    def execute_model(self, scheduler_output, non_block=False):
        self.step = scheduler_output
        for request in scheduler_output.scheduled_new_reqs:
            self.scripts[request.req_id] = request.sampling_params.extra_args["script"]
            self.lengths[request.req_id] = 0
        future = Future()
        future.set_result(None)
        return future

    def sample_tokens(self, grammar_output, non_block=False):
        masks = {}
        if grammar_output is not None:
            ids = grammar_output.structured_output_request_ids
            blocks = np.split(grammar_output.grammar_bitmask, len(ids))
            masks = dict(zip(ids, blocks, strict=True))
        ids = list(self.step.num_scheduled_tokens)
        sampled = [self.verify(id, masks.get(id)) for id in ids]
        return ModelRunnerOutput(ids, {id: row for row, id in enumerate(ids)}, sampled)

    def wish(self, id, ahead=0):
        script = self.scripts[id]
        return script[min(self.lengths[id] + ahead, len(script) - 1)]

    def verify(self, id, masks):
        tokens = []
        for position, draft in enumerate(
            [*self.step.scheduled_spec_decode_tokens.get(id, []), None]
        ):
            token = self.wish(id)
            if masks is not None and token not in (allowed := bits(masks[position])):
                token = self.rng.choice(sorted(allowed))
            tokens.append(token)
            self.lengths[id] += 1
            if token != draft:
                return tokens
            self.drafts_taken += 1

    def take_draft_token_ids(self):
        def draft(id, ahead):
            return self.wish(id, ahead) if self.rng.random() < 0.7 else self.rng.randrange(200)

        ids = list(self.step.num_scheduled_tokens)
        return DraftTokenIds(ids, [[draft(id, ahead) for ahead in range(DRAFTS)] for id in ids])


@pytest.fixture(scope="module", autouse=True)
def one_process():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VLLM_ENABLE_V1_MULTIPROCESSING", "0")
        yield


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return str(save_model(tmp_path_factory.mktemp("model")))


def start(model, settings, **arguments):
    return LLM(
        model,
        distributed_executor_backend=ScriptedExecutor,
        async_scheduling=False,
        enforce_eager=True,
        max_model_len=512,
        additional_config={} if settings is None else {"sgc": settings},
        **arguments,
    )


def manager_of(llm):
    return llm.llm_engine.engine_core.engine_core.structured_output_manager


def generate(llm, *requests, prompt="Review:", max_tokens=400, **sampling):
    """Each request is a script and a constraint, or None."""
    tokenizer = llm.get_tokenizer()
    params = [
        SamplingParams(
            max_tokens=max_tokens,
            skip_special_tokens=False,
            structured_outputs=constraint and StructuredOutputsParams(**constraint),
            extra_args={"script": [*tokenizer.encode(script), tokenizer.eos_token_id]},
            **sampling,
        )
        for script, constraint in requests
    ]
    outputs = llm.generate([prompt] * len(params), params, use_tqdm=False)
    return [output.outputs[0] for output in outputs]


@pytest.fixture(scope="module")
def llm(model):
    return start(model, {"cache": False, "closed_objects": True})


def test_every_kind_of_constraint_in_one_batch(llm):
    names = {"schema": "json", "regex": "regex", "ebnf": "grammar", "lark": "grammar"}
    cases = [
        ({names.get(kind, "structural_tag"): text}, *rest) for kind, text, *rest in CONSTRAINTS
    ]
    cases.append(({"choice": ["yes", "no"]}, "no", "maybe"))
    good = generate(llm, ("free text", None), *[(good, c) for c, good, _ in cases])
    assert [output.text for output in good] == ["free text", *[good for _, good, _ in cases]]
    assert {output.finish_reason for output in good} == {"stop"}
    bad = generate(llm, *[(bad, c) for c, _, bad in cases])
    assert not any(output.text == bad for output, (*_, bad) in zip(bad, cases, strict=True))
    Review.model_validate_json(bad[0].text)


def test_json_mode_and_a_requests_own_options(llm):
    compact = {"json": SCHEMA, "disable_any_whitespace": True}
    any_object, tight = generate(llm, ('{"a": [1]}', {"json_object": True}), (REVIEW, compact))
    assert any_object.text == '{"a": [1]}'
    assert tight.text.startswith('{"sentiment":"')
    (tight,) = generate(llm, (REVIEW, {"json": SCHEMA, "whitespace_pattern": ""}))
    assert tight.text.startswith('{"sentiment":"')
    with pytest.raises(VLLMValidationError, match="json_object"):
        generate(llm, (REVIEW, {"json_object": False}))


def test_a_schema_that_vllms_own_backends_refuse(llm):
    schema = {"type": "integer", "minimum": 1, "maximum": 2, "not": {"const": 1}}
    assert generate(llm, ("1", {"json": schema}))[0].text == "2"


def test_a_stop_token_waits_until_the_text_is_complete(llm):
    think = llm.get_tokenizer().convert_tokens_to_ids("<think>")
    (output,) = generate(llm, ("a<think>", {"regex": "ab"}), stop_token_ids=[think])
    assert (output.text.removesuffix("<think>"), output.finish_reason) == ("ab", "stop")


def test_a_bad_schema_fails_only_its_own_request(llm):
    engine, tokenizer = llm.llm_engine, llm.get_tokenizer()
    script = {"script": [*tokenizer.encode(REVIEW), tokenizer.eos_token_id]}
    for id, schema in {"before": SCHEMA, "bad": {"type": "text"}, "after": SCHEMA}.items():
        constraint = StructuredOutputsParams(json=schema)
        params = SamplingParams(max_tokens=99, structured_outputs=constraint, extra_args=script)
        engine.add_request(id, "Review:", params)
    results = {}
    while engine.has_unfinished_requests():
        results |= {output.request_id: output for output in engine.step() if output.finished}
    assert results["bad"].outputs[0].finish_reason == "error"
    assert [results[id].outputs[0].text for id in ("before", "after")] == [REVIEW, REVIEW]


def test_a_prebuilt_schema_is_not_compiled_and_another_is_compiled_once(model, compiler, tmp_path):
    compiler.json_schema(SCHEMA, closed_objects=True).save(tmp_path / "review.sgc")
    llm = start(model, {"artifacts": str(tmp_path)})
    cache = manager_of(llm).backend.service.compiler.cache
    assert generate(llm, (REVIEW, {"json": json.dumps(SCHEMA, indent=1)}))[0].text == REVIEW
    assert (cache.stats()["hits"], cache.stats()["misses"]) == (0, 0)
    generate(llm, *[("null", {"json": {"type": "null"}})] * 3)
    assert cache.stats()["misses"] == 1
    backend = manager_of(llm).backend
    grammar = backend.compile_grammar(StructuredOutputOptions.CHOICE, '["a"]')
    assert grammar.validate_tokens(llm.get_tokenizer().encode("a")) != []


@pytest.mark.parametrize("speculative", [False, True])
def test_reasoning_and_speculative_decoding(model, speculative):
    ngram = {"method": "ngram", "num_speculative_tokens": DRAFTS, "prompt_lookup_max": 2}
    llm = start(
        model,
        {"closed_objects": True},
        reasoning_parser="deepseek_r1",
        speculative_config=ngram if speculative else None,
    )
    thought = "Let me {think}.</think>"
    requests = [(thought + answer, {"json": SCHEMA}) for answer in [REVIEW, "It is good."] * 4]
    texts = [output.text for output in generate(llm, *requests, prompt="<think>")]
    assert texts[::2] == [thought + REVIEW] * 4
    for text in texts[1::2]:
        assert text.startswith(thought)
        Review.model_validate_json(text.removeprefix(thought))
    assert (llm.llm_engine.model_executor.drafts_taken > 0) == speculative


@pytest.mark.parametrize("speculative", [False, True])
def test_the_token_budget_closes_an_output_wherever_the_reasoning_ends(model, speculative):
    ngram = {"method": "ngram", "num_speculative_tokens": DRAFTS, "prompt_lookup_max": 2}
    config = {
        "reasoning_parser": "deepseek_r1",
        "speculative_config": ngram if speculative else None,
    }
    llm = start(model, {"token_budget": True}, **config)
    constraint = {"json": {"type": "array", "items": {"const": 1}}}
    thoughts = ["a b " * length + "</think>" for length in range(8)]
    for answer, reason in [("[1]", "stop"), (json.dumps([1] * 60), "length")]:
        requests = [(thought + answer, constraint) for thought in thoughts]
        outputs = generate(llm, *requests, prompt="<think>", max_tokens=50)
        assert {output.finish_reason for output in outputs} == {reason}
        for thought, output in zip(thoughts, outputs, strict=True):
            assert set(json.loads(output.text.removeprefix(thought))) == {1}


def test_an_engine_that_did_not_ask_keeps_vllms_backend(model):
    llm = start(model, None)
    assert generate(llm, ("ab", {"regex": "ab"}))[0].text == "ab"
    assert manager_of(llm).backend_name == "xgrammar"


def test_bad_settings_stop_the_start(model, tmp_path):
    with pytest.raises(sgc.Error, match="'artefacts' is not an option"):
        start(model, {"artefacts": "."})
    with pytest.raises(sgc.Error, match=r"no \.sgc artifact"):
        start(model, {"artifacts": str(tmp_path)})
    sgc.Compiler(TOKENIZERS / "sentencepiece").regex("a").save(tmp_path / "other.sgc")
    with pytest.raises(sgc.ArtifactError, match="wrong tokenizer"):
        start(model, {"artifacts": str(tmp_path)})


def test_a_missing_hook_stops_only_an_engine_that_asks(model, monkeypatch):
    monkeypatch.delattr("vllm.v1.engine.async_llm.AsyncLLM.add_request")
    EngineArgs(model).create_engine_config()
    with pytest.raises(sgc.Error, match=r"cannot run in vllm 0\.33.*AsyncLLM\.add_request"):
        EngineArgs(model, additional_config={"sgc": {}}).create_engine_config()
