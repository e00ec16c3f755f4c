"""The logits processor inside the real `generate`, on a tiny model with random weights."""

import copy

import pytest
import torch
import transformers

import sgc
from support import Review, save_model, text_of

PROMPTS = ["Review:", "It's a negative review, and we'll tell them", '{"sentiment": "']


class Runner:
    def __init__(self, folder):
        self.model = transformers.AutoModelForCausalLM.from_pretrained(folder)
        self.tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(
            folder, padding_side="left"
        )
        self.tokenizer.pad_token = self.tokenizer.eos_token
        self.compiler = sgc.Compiler(self.tokenizer, cache=False)
        self.grammar = self.compiler.json_schema(Review)
        self.budget = self.grammar.min_tokens + 12

    def processor(self):
        return sgc.transformers.LogitsProcessor(self.grammar, max_tokens=self.budget)

    def generate(self, processor, prompts, **settings):
        """The whole sequences, and each one's new text."""
        if isinstance(prompts, list):
            inputs = self.tokenizer(prompts, return_tensors="pt", padding=True)
        else:
            inputs = {"input_ids": prompts, "attention_mask": torch.ones_like(prompts)}
        torch.manual_seed(0)
        sequences = self.model.generate(
            inputs["input_ids"],
            attention_mask=inputs["attention_mask"],
            logits_processor=[processor],
            max_new_tokens=self.budget,
            **settings,
        )
        outputs = sequences[:, inputs["input_ids"].shape[1] :].tolist()
        return sequences, [text_of(output, self.grammar.vocabulary) for output in outputs]


@pytest.fixture(scope="module", params=["byte-level", "sentencepiece"])
def runner(request, tmp_path_factory):
    torch.set_num_threads(1)
    return Runner(save_model(tmp_path_factory.mktemp("model"), request.param))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"do_sample": True, "top_k": 3, "num_return_sequences": 3},
        {"num_beams": 4, "num_return_sequences": 4},
        {"num_beams": 3, "num_return_sequences": 2, "do_sample": True},
        {"no_repeat_ngram_size": 1, "min_new_tokens": 500},
    ],
)
@pytest.mark.filterwarnings("ignore:Unfeasible length")
def test_a_padded_batch_is_valid(runner, settings):
    _, texts = runner.generate(runner.processor(), PROMPTS, **settings)
    assert len(texts) == len(PROMPTS) * settings.get("num_return_sequences", 1)
    for text in texts:
        Review.model_validate_json(text, strict=True)


def test_beams_that_outnumber_the_outputs(runner):
    processor = sgc.transformers.LogitsProcessor(runner.compiler.choice(["a", "b"]))
    _, texts = runner.generate(processor, PROMPTS, num_beams=6, num_return_sequences=2)
    assert set(texts) <= {"a", "b"}


def test_assisted_decoding_gives_the_greedy_output(runner):
    assistant = copy.deepcopy(runner.model)
    assistant.lm_head.weight.data += 0.2 * torch.randn_like(assistant.lm_head.weight)
    assistant.generation_config.assistant_confidence_threshold = 0
    for prompt in PROMPTS:
        _, greedy = runner.generate(runner.processor(), [prompt])
        for settings in [{"assistant_model": assistant}, {"prompt_lookup_num_tokens": 4}]:
            assert runner.generate(runner.processor(), [prompt], **settings)[1] == greedy


def test_a_reused_processor_acts_as_a_new_one(runner):
    reused = runner.processor()

    def check(prompts, **settings):
        sequences, texts = runner.generate(reused, prompts, **settings)
        assert texts == runner.generate(runner.processor(), prompts, **settings)[1]
        return sequences

    check(PROMPTS)
    check(PROMPTS)
    check(PROMPTS[::-1], num_beams=2)
    check(PROMPTS[:1])
    whole_output = check(["Review: so"])
    longer = check(whole_output)
    check(torch.cat([longer, longer[:, :3]], dim=1))


def test_a_prompt_that_is_one_token_longer_starts_new_beams(runner):
    processor, prompt = runner.processor(), runner.tokenizer("Review").input_ids
    colon = runner.tokenizer.convert_tokens_to_ids(":")
    for tokens in (prompt, [*prompt, colon]):
        _, [text] = runner.generate(processor, torch.tensor([tokens]), num_beams=2)
        Review.model_validate_json(text, strict=True)


def test_a_budget_that_is_too_small_is_refused_at_once(runner):
    with pytest.raises(ValueError, match="too small"):
        sgc.transformers.LogitsProcessor(runner.grammar, max_tokens=2)


@pytest.mark.parametrize("settings", [{}, {"do_sample": True}, {"num_beams": 3}])
def test_a_tight_budget_is_reported_however_tokens_are_chosen(runner, settings):
    # The model has far more ways to start the long text, which does not fit.
    grammar = runner.compiler.regex("!|[a-z ]{200}")
    processor = sgc.transformers.LogitsProcessor(grammar, max_tokens=5)
    with pytest.warns(sgc.BudgetWarning):
        runner.generate(processor, PROMPTS[:2], **settings)
    assert processor.overruled == [True] * 2 * settings.get("num_beams", 1)


def test_a_greedy_row_is_overruled_if_it_differs_from_one_with_no_budget(runner):
    grammar = runner.compiler.json_schema({"type": "string"})
    free, _ = runner.generate(sgc.transformers.LogitsProcessor(grammar), PROMPTS)
    for budget in range(grammar.min_tokens, 10):
        processor = sgc.transformers.LogitsProcessor(grammar, max_tokens=budget)
        tight, _ = runner.generate(processor, PROMPTS)
        differs = (tight[:, : free.shape[1]] != free[:, : tight.shape[1]]).any(dim=1)
        assert processor.overruled == differs.tolist()


@pytest.mark.parametrize("do_sample", [False, True])
def test_a_likely_token_that_is_masked_counts_only_under_sampling(runner, do_sample):
    grammar = runner.compiler.regex("a|b{300}")
    a, b = runner.tokenizer.convert_tokens_to_ids(["a", "b"])

    def nearly_even(_, scores):
        scores = torch.zeros_like(scores)
        scores[:, a], scores[:, b] = 30, 29.8
        return scores

    processor = sgc.transformers.LogitsProcessor(grammar, max_tokens=4)
    runner.model.generate(
        torch.tensor([[5]]),
        logits_processor=[nearly_even, processor],
        do_sample=do_sample,
        max_new_tokens=4,
    )
    assert processor.overruled == [do_sample]
