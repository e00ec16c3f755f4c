"""The backend under SGLang's own plugin loader, grammar manager, requests and mask code.

So that the model can follow a script, `decode` makes the scheduler's calls in their order, and a
namespace holds the few fields of it that the grammar manager reads.
"""

import argparse
import json
from array import array
from types import SimpleNamespace

import pytest
import torch
from sglang.srt.constrained.grammar_manager import GrammarManager
from sglang.srt.managers.schedule_batch import FINISH_ABORT, Req
from sglang.srt.plugins import load_plugins
from sglang.srt.runtime_context import SpawnRanks, publish
from sglang.srt.sampling.sampling_batch_info import SamplingBatchInfo
from sglang.srt.sampling.sampling_params import SamplingParams
from sglang.srt.server_args import ServerArgs
from sglang.srt.speculative.spec_utils import generate_token_bitmask
from sglang.srt.utils.hf_transformers_utils import get_tokenizer

import sgc
from support import CONSTRAINTS, REVIEW, TOKENIZERS, Review, bits, save_model

LOGITS = 1100
SCHEMA = json.dumps(Review.model_json_schema())


class Server:
    def __init__(self, model, settings, *flags):
        load_plugins()
        parser = argparse.ArgumentParser()
        ServerArgs.add_cli_args(parser)
        flags = ["--model-path", model, "--device", "cpu", "--grammar-backend", "sgc", *flags]
        flags += ["--json-model-override-args", json.dumps({"sgc": settings})]
        server_args = ServerArgs.from_cli_args(parser.parse_args(flags))
        publish(server_args, role="scheduler", ranks=SpawnRanks(world_rank=0))
        self.tokenizer = get_tokenizer(model)
        self.end = self.tokenizer.eos_token_id
        self.manager = GrammarManager(
            SimpleNamespace(
                server_args=server_args,
                tokenizer=self.tokenizer,
                model_config=SimpleNamespace(
                    vocab_size=LOGITS, hf_eos_token_id={self.end}, think_end_ids=None
                ),
                dp_tp_cpu_group=None,
                dp_tp_group=SimpleNamespace(world_size=1, first_rank=0, is_first_rank=True),
                pp_group=None,
            )
        )

    def admit(self, *constraints, reasoning=False, **sampling):
        requests = []
        for constraint in constraints:
            params = SamplingParams(max_new_tokens=400, **constraint, **sampling)
            params.normalize(self.tokenizer)
            request = Req("id", "", array("q", [1]), params, eos_token_ids={self.end})
            request.require_reasoning, request.tokenizer = reasoning, self.tokenizer
            request.vocab_size = LOGITS
            self.manager.process_req_with_grammar(request)
            requests.append(request)
        while self.manager.has_waiting_grammars():
            self.manager.get_ready_grammar_requests()
        return requests

    def decode(self, requests, scripts):
        """The model says each script where the mask lets it, and else anything allowed."""
        torch.manual_seed(0)
        scripts = [[*self.tokenizer.encode(script), self.end] for script in scripts]
        while batch := [(r, s) for r, s in zip(requests, scripts, strict=True) if not r.finished()]:
            logits = torch.rand(len(batch), LOGITS)
            for row, (request, script) in enumerate(batch):
                logits[row, script[min(len(request.output_ids), len(script) - 1)]] = 2
            grammars = [request.grammar for request, _ in batch]
            info = SimpleNamespace(
                grammars=any(grammars) and grammars,
                vocab_size=LOGITS,
                temperatures=batch,
                device="cpu",
            )
            SamplingBatchInfo.update_regex_vocab_mask(info)
            if info.grammar_mask is not None:
                info.grammar_mask.apply(logits)
            for (request, _), token in zip(batch, logits.argmax(-1).tolist(), strict=True):
                request.output_ids.append(token)
                request.update_finish_state()
                if request.grammar is not None:
                    request.grammar.accept_token(token)
                    request.grammar.finished = request.finished()
        return [self.tokenizer.decode(list(request.output_ids[:-1])) for request in requests]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return str(save_model(tmp_path_factory.mktemp("model")))


@pytest.fixture
def server(model):
    return Server(model, {"closed_objects": True})


def test_every_kind_of_constraint_in_one_batch(server):
    names = {"schema": "json_schema", "regex": "regex", "ebnf": "ebnf", "lark": "ebnf"}
    cases = [
        ({names.get(kind, "structural_tag"): text}, *rest) for kind, text, *rest in CONSTRAINTS
    ]
    constraints, good, bad = zip(*cases, strict=True)
    requests = server.admit({}, {"json_schema": "$$ANY$$"}, *constraints)
    assert server.decode(requests, ["free", "[1]", *good]) == ["free", "[1]", *good]
    # These are copies from SGLang's own cache.
    requests = server.admit(*constraints)
    assert all(request.grammar.grammar_stats.is_cache_hit for request in requests)
    texts = server.decode(requests, bad)
    assert not any(map(str.__eq__, texts, bad))
    Review.model_validate_json(texts[0])


def test_a_bad_schema_fails_only_its_own_request(server):
    good, bad = server.admit({"json_schema": SCHEMA}, {"json_schema": '{"type": "text"}'})
    assert isinstance(bad.to_finish, FINISH_ABORT)
    assert "#/type" in bad.to_finish.message
    assert server.decode([good], [REVIEW]) == [REVIEW]


def test_a_prebuilt_schema_is_not_compiled(model, compiler, tmp_path):
    compiler.json_schema(Review, closed_objects=True).save(tmp_path / "review.sgc", thin=True)
    server = Server(model, {"artifacts": str(tmp_path)})
    cache = server.manager.grammar_backend.service.compiler.cache
    assert server.decode(server.admit({"json_schema": SCHEMA}), [REVIEW]) == [REVIEW]
    assert cache.stats()["misses"] == 0
    server.admit({"json_schema": '{"type": "null"}'})
    server.admit({"json_schema": '{"type": "null", "title": "Nothing"}'})
    assert (cache.stats()["hits"], cache.stats()["misses"]) == (1, 1)


@pytest.mark.parametrize("thought", ["", "Hm {.</think>"])
def test_a_draft_tree_is_masked_and_rolled_back(model, compiler, thought):
    server = Server(model, {}, "--reasoning-parser", "deepseek-r1")
    (request,) = server.admit({"regex": "ab?"}, reasoning=bool(thought))
    *spoken, root = server.tokenizer.encode(thought)[:-1] or [0]
    for token in [*spoken, root] if thought else []:
        request.grammar.accept_token(token)
    a, b, c = (server.tokenizer.encode(letter)[0] for letter in "abc")
    # Under the root: (`</think>`, then) a. Under that a, as siblings: c, the end token, b.
    chain = [root, *server.tokenizer.encode(thought)[-1:], a]
    drafts, n = [*chain, c, server.end, b], len(chain)
    children, siblings = [*range(1, n + 1), -1, -1, -1], [*[-1] * n, n + 1, n + 2, -1]
    tree = [torch.tensor([row]) for row in (children, siblings, drafts)]
    masks, _ = generate_token_bitmask([request], *tree, LOGITS)

    def texts(row):
        return {compiler.vocabulary.token_bytes(token) or token for token in bits(masks[row])}

    assert texts(n - 2) == {b"a", b"ab"} & set(map(compiler.vocabulary.token_bytes, range(LOGITS)))
    assert (texts(n - 1), texts(n + 2)) == ({b"b", server.end}, {server.end})
    again, _ = generate_token_bitmask([request], *tree, LOGITS)
    assert torch.equal(again, masks)


def test_the_grammar_starts_after_the_reasoning(model):
    server = Server(model, {"closed_objects": True}, "--reasoning-parser", "deepseek-r1")
    thought = "Let me {think}.</think>"
    requests = server.admit(*[{"json_schema": SCHEMA}] * 2, reasoning=True)
    requests += server.admit({"json_schema": SCHEMA}, reasoning=False)
    texts = server.decode(requests, [thought + REVIEW, thought + "It is good.", thought])
    assert texts[0] == thought + REVIEW
    assert texts[1].startswith(thought)
    Review.model_validate_json(texts[1].removeprefix(thought))
    Review.model_validate_json(texts[2])


def test_a_thinking_budget_closes_the_reasoning(model):
    server = Server(model, {}, "--reasoning-parser", "qwen3", "--enable-strict-thinking")
    requests = server.admit({"regex": "a"}, reasoning=True, custom_params={"thinking_budget": 2})
    thought = "the product arrived on time"
    within_budget = server.tokenizer.decode(server.tokenizer.encode(thought)[:2])
    assert server.decode(requests, [thought]) == [within_budget + "</think>a"]


def test_bad_settings_and_a_missing_hook_stop_the_start(model, tmp_path, monkeypatch):
    sgc.Compiler(TOKENIZERS / "sentencepiece").regex("a").save(tmp_path / "other.sgc")
    with pytest.raises(sgc.ArtifactError, match="wrong tokenizer"):
        Server(model, {"artifacts": str(tmp_path)})
    with pytest.raises(sgc.Error, match="does not take --constrained-json-whitespace-pattern"):
        Server(model, {}, "--constrained-json-whitespace-pattern", " ")
    monkeypatch.delattr(GrammarManager, "get_ready_grammar_requests")
    with pytest.raises(sgc.Error, match=r"cannot run in sglang 0\.5\.23.*get_ready_grammar"):
        Server(model, {})


def test_sglangs_own_cache_stays_bounded(server, monkeypatch):
    monkeypatch.setattr("sgc._sglang.recent._LIMIT", 1 << 20)
    for number in range(100):
        server.admit({"regex": f"a{number}"})
    assert 0 < len(server.manager.grammar_backend.cache) < 50
