"""What the serving adapters share, which needs neither host."""

import pytest
import transformers

import sgc
from sgc._serving import Service
from support import TOKENIZERS


def start(**settings):
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(TOKENIZERS / "byte-level")
    return Service(settings, tokenizer, None, {})


@pytest.mark.parametrize("timeout", [None, 60, 60.5])
def test_a_request_compiles_under_the_timeout(timeout):
    assert start(timeout=timeout).grammar("grammar", 'start: "a"').format == "llguidance"


@pytest.mark.parametrize("timeout", ["60", 0, -1, False, float("nan")])
def test_a_timeout_that_would_fail_every_request_stops_the_start(timeout):
    with pytest.raises(sgc.Error, match="the timeout must be"):
        start(timeout=timeout)
