"""Hub ids with no network, on caches that are whole, partial, or made by another client."""

import json

import pytest

import sgc

COMMIT = "0123456789abcdef0123456789abcdef01234567"
FILES = {
    "tokenizer.json": {"model": {"vocab": {"a": 0, "</s>": 1, "<stop>": 2}}},
    "tokenizer_config.json": {"eos_token": "</s>"},
    "generation_config.json": {"eos_token_id": [2]},
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file of the model `a/b` into an empty cache, which alone answers."""
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    def write(name, content):
        path = tmp_path / "models--a--b" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    write("refs/main", COMMIT)
    for name in ["tokenizer.json", "tokenizer_config.json"]:
        write(f"snapshots/{COMMIT}/{name}", FILES[name])
    return write


def end_tokens():
    return sgc.Compiler("a/b").vocabulary.end_tokens


def test_a_cache_must_account_for_the_generation_config(write):
    with pytest.raises(sgc.TokenizerError, match=r"generation_config\.json.*once online"):
        end_tokens()
    write(f".no_exist/{COMMIT}/generation_config.json", "")
    assert end_tokens() == [1]


def test_a_cache_must_have_the_configs_that_it_lists(write):
    names = [*FILES, "added_tokens.json", "model.safetensors"]
    write(f"listings/{COMMIT}.json", {"files": {name: {} for name in names}})
    write(f"snapshots/{COMMIT}/generation_config.json", FILES["generation_config.json"])
    with pytest.raises(sgc.TokenizerError, match=r"added_tokens\.json.*once online"):
        end_tokens()
    # A config that lists the added tokens itself has no use for that file.
    config = FILES["tokenizer_config.json"] | {"added_tokens_decoder": {}}
    write(f"snapshots/{COMMIT}/tokenizer_config.json", config)
    assert end_tokens() == [1, 2]


def test_a_tokenizer_object_warns_of_a_partial_cache(write):
    class Loaded:
        name_or_path = "a/b"

        def to_str(self):
            return json.dumps(FILES["tokenizer.json"])

    with pytest.warns(UserWarning, match=r"generation_config\.json.*end tokens may be missing"):
        assert sgc.Compiler(Loaded()).vocabulary.end_tokens == [1]
