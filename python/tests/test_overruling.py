"""The logits processor says when the token budget changes what a model meant."""

import warnings

import pytest
import torch

import sgc
from random_types import COMPILER, TOKENS

END = len(TOKENS)
REFUND = {
    "properties": {"amount": {"type": "integer"}, "order": {"type": "integer"}},
    "required": ["amount", "order"],
    "type": "object",
}


def generate(processor, meant, prompt=7):
    """Decodes greedily from a model that wants to write each row's text, a byte at a time."""
    rows = torch.tensor([[prompt + row] for row in range(len(meant))])
    while not (rows[:, -1] == END).all():
        scores = torch.zeros(len(meant), END + 1)
        for row, text in enumerate(meant):
            scores[row, [*text.encode()[rows.shape[1] - 1 :], END][0]] = 20
        rows = torch.cat([rows, processor(rows, scores).argmax(dim=-1, keepdim=True)], dim=1)
    return [b"".join(TOKENS[it] for it in row[1:] if it != END).decode() for row in rows.tolist()]


def test_only_the_row_that_did_not_fit_is_overruled():
    grammar = COMPILER.json_schema(REFUND, whitespace="compact", closed_objects=True)
    meant = ['{"amount":20,"order":55}', '{"amount":20,"order":5512}']
    processor = sgc.transformers.LogitsProcessor(grammar, max_tokens=len(meant[0]) + 1)
    with pytest.warns(sgc.BudgetWarning, match=r"row 1 from byte 23, in \$.order") as caught:
        assert generate(processor, meant) == [meant[0], meant[0]]
    assert (processor.overruled, processor.overruled_at) == ([False, True], [None, 23])
    assert [(it.message.row, it.message.offset, it.message.field) for it in caught] == [
        (1, 23, "$.order")
    ]
    with warnings.catch_warnings(action="error"):
        generate(processor, meant[:1], prompt=30)
    assert processor.overruled == [False]


def test_an_overruled_call_is_no_message():
    grammar = COMPILER.tools([{"name": "refund", "parameters": REFUND}], "hermes", "required")
    arguments = '{"amount": 20, "order": 5512}'
    meant = f'<tool_call>\n{{"name": "refund", "arguments": {arguments}}}\n</tool_call>'
    free = sgc.transformers.LogitsProcessor(grammar)
    [text] = generate(free, [meant])
    assert free.parse(text + "<end>")["tool_calls"][0]["function"]["name"] == "refund"
    with pytest.raises(sgc.ParseError, match="may be cut off"):
        free.parse(text)
    assert free.overruled == [False]

    tight = sgc.transformers.LogitsProcessor(grammar, max_tokens=len(meant) - 1)
    with pytest.warns(sgc.BudgetWarning, match=r"\$.tool_calls\[0\].function.arguments.order"):
        [text] = generate(tight, [meant])
    with pytest.raises(sgc.ParseError) as error:
        tight.parse(text)
    assert error.value.code == "overruled"
