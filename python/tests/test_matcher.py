"""The matcher, and every kind of array that it may be given."""

import array
import copy

import numpy as np
import pytest
import torch

import sgc
from support import allowed, bits

A, B, AB, END, OTHER = range(5)
VOCABULARY = sgc.Vocabulary([b"a", b"b", b"ab", "</s>", "<other>", *[b"z"] * 35], [END])


@pytest.fixture
def grammar():
    return sgc.Compiler(VOCABULARY, cache=False).regex("ab+")


class OldTensor:
    """As a tensor from before DLPack's C table: only `numpy` reaches its memory."""

    def __init__(self, tensor):
        self.numpy = tensor.numpy


def test_steps(grammar):
    matcher = grammar.matcher()
    assert (allowed(matcher, VOCABULARY), matcher.forced_bytes()) == ({A, AB}, b"ab")
    assert not any(map(matcher.accept_token, [B, END, -1, 40, 2**40]))
    assert matcher.validate_tokens([A, B, END]) == 3
    assert matcher.validate_tokens([A, -1, B]) == 1
    assert matcher.accept_token(np.int64(A))
    fork = copy.deepcopy(matcher)
    assert matcher.accept_token(torch.tensor(B))
    assert (matcher.is_accepting(), fork.is_accepting(), fork.next_bytes()) == (True, False, b"b")
    assert matcher.accept_token(END)
    assert (matcher.is_finished(), allowed(matcher, VOCABULARY)) == (True, {END})
    matcher.rollback(2)
    assert allowed(matcher, VOCABULARY) == {B}
    for steps in (2, -1):
        with pytest.raises(ValueError, match=str(steps)):
            matcher.rollback(steps)
    matcher.reset()
    assert (matcher.accept_bytes(b"aa"), matcher.accept_bytes("abb")) == (False, True)
    with pytest.raises(TypeError):
        matcher.accept_bytes([ord("b")])


def test_end_tokens_and_the_budget(grammar):
    matcher = grammar.matcher(max_tokens=3, end_tokens=[OTHER])
    assert all(map(matcher.accept_token, [A, B]))
    assert allowed(matcher, VOCABULARY) == {OTHER}
    assert (matcher.budget_narrowed(), matcher.tokens_left()) == (True, 1)
    matcher.set_token_budget(None)
    assert allowed(matcher, VOCABULARY) == {B, OTHER}
    with pytest.raises(ValueError, match=f"needs {grammar.min_tokens}"):
        grammar.matcher(max_tokens=1)
    with pytest.raises(ValueError, match="99"):
        grammar.matcher(end_tokens=[99])


@pytest.mark.parametrize(
    "view", [np.asarray, torch.from_numpy, lambda a: OldTensor(torch.from_numpy(a))]
)
@pytest.mark.parametrize(
    ("part", "row"), [(np.s_[:, :], 2), (np.s_[2], 0), (np.s_[::2, 1:4], 1), (np.s_[1:, 2:], 1)]
)
def test_only_the_row_is_written_and_in_place(grammar, view, part, row):
    whole = np.full((4, 5), -1, np.int32)
    expected = whole.copy()
    written = np.atleast_2d(expected[part])[row]
    written[:], written[0] = 0, 1 << A | 1 << AB
    grammar.matcher().fill_bitmask(view(whole[part]), row=row)
    assert whole.tolist() == expected.tolist()


def test_other_buffers_of_words(grammar):
    for mask in [array.array("i", [0, 0]), np.zeros(2, np.uint32), torch.zeros(9).int()[3:5]]:
        grammar.matcher().fill_bitmask(mask)
        assert bits(mask) == {A, AB}


def words(*shape):
    return np.zeros(shape, np.int32)


@pytest.mark.parametrize(
    ("mask", "row", "error", "cause"),
    [
        (np.zeros(2, np.int64), 0, TypeError, "int32, not int64"),
        (np.zeros(2, np.float32), 0, TypeError, "int32"),
        (words(2).view(words(2).dtype.newbyteorder()), 0, TypeError, "int32"),
        (torch.zeros(2), 0, TypeError, "int32, not torch.float32"),
        (bytearray(8), 0, TypeError, "int32"),
        ([0, 0], 0, TypeError, "not list"),
        (words(), 0, ValueError, "dimensions"),
        (torch.tensor(words()), 0, ValueError, "dimensions"),
        (words(1, 1, 2), 0, ValueError, "dimensions"),
        (words(0, 2), 0, ValueError, "empty"),
        (words(1), 0, ValueError, "needs 2"),
        (words(4)[::2], 0, ValueError, "contiguous"),
        (torch.tensor(words(2, 2)).T, 0, ValueError, "contiguous"),
        (torch.tensor(words(1, 2)).expand(3, 2), 0, ValueError, "overlap"),
        (np.frombuffer(bytes(8), np.int32), 0, ValueError, "read-only"),
        (np.frombuffer(bytearray(9), np.int32, offset=1), 0, ValueError, "aligned"),
        (torch.zeros(2, dtype=torch.int32, device="meta"), 0, ValueError, "bitmask"),
        (torch.tensor(words(2)).to_sparse(), 0, ValueError, "bitmask"),
        (words(2), 1, IndexError, "no row 1"),
        (words(2, 2), -1, IndexError, "no row -1"),
        (torch.tensor(words(2, 2)), 2, IndexError, "no row 2"),
    ],
)
def test_a_wrong_array_is_an_exception(grammar, mask, row, error, cause):
    with pytest.raises(error, match=cause):
        grammar.matcher().fill_bitmask(mask, row)


def test_a_batch_fills_many_rows(grammar):
    start, later, mask = grammar.matcher(), grammar.matcher(), words(4, 2)
    later.accept_token(AB)
    sgc.fill_bitmasks([start, None, start], mask)
    assert list(map(bits, mask)) == [{A, AB}, set(range(64)), {A, AB}, set()]
    sgc.fill_bitmasks([later], torch.from_numpy(mask), rows=[3])
    assert bits(mask[3]) == {B, END}
    with pytest.raises(IndexError):
        sgc.fill_bitmasks([later, later], mask, rows=[0, 4])
    with pytest.raises(ValueError, match="2 matchers, but 1 rows"):
        sgc.fill_bitmasks([later, later], mask, rows=[0])
    assert bits(mask[0]) == {A, AB}


@pytest.mark.parametrize("zeros", [np.zeros, torch.zeros])
@pytest.mark.parametrize("width", [40, 70])
def test_applying_a_bitmask(grammar, zeros, width):
    mask = sgc.allocate_bitmask(2, len(VOCABULARY))
    grammar.matcher().fill_bitmask(mask, 1)
    logits, single = zeros((2, width)), zeros(width)
    sgc.apply_bitmask(logits, mask)
    sgc.apply_bitmask(single, mask[1])
    kept = [set(np.flatnonzero(np.asarray(row) == 0)) for row in (*logits, single)]
    assert kept == [set(range(min(width, 64))), {A, AB}, {A, AB}]
    with pytest.raises(ValueError, match="cannot apply"):
        sgc.apply_bitmask(single, mask)


@pytest.mark.parametrize("zeros", [np.zeros, torch.zeros])
def test_only_words_of_32_bits_are_applied(zeros):
    for mask in [np.ones(3, bool), np.ones(1, np.int64), torch.ones(1), [1]]:
        with pytest.raises(TypeError, match="int32"):
            sgc.apply_bitmask(zeros(3), mask)
    with pytest.raises(ValueError, match="cannot apply"):
        sgc.apply_bitmask(zeros((1, 3)), words(1, 1, 1))
    sgc.apply_bitmask(logits := zeros(3), np.array([5], np.uint32))
    assert logits.tolist() == [0, -np.inf, 0]


def test_allowed_tokens_and_drafts(grammar):
    matcher = grammar.matcher()
    assert matcher.allowed_tokens() == [A, AB]
    spellings = {"ab": [AB], "b": [B]}
    assert matcher.draft([], [], spellings.get) == [AB]
    assert matcher.draft([], [], lambda text: [A, B], limit=1) == [A]
    with pytest.raises(ZeroDivisionError):
        matcher.draft([], [], lambda text: 1 / 0)
    with pytest.raises(ValueError, match="limit cannot be -1"):
        matcher.draft([], [], spellings.get, limit=-1)
    assert matcher.accept_token(A)
    assert matcher.draft([B], np.array([A]), spellings.get) == [B]
    assert matcher.allowed_tokens() == [B]
