"""Saving and loading, and agreement with Rust."""

import json
import pickle
import random
import subprocess

import numpy as np
import pytest

import sgc
from support import BUILT, TOKENIZERS, Review, sample


@pytest.mark.parametrize("tokenizer", ["byte-level", "sentencepiece"])
def test_the_commands_artifact_gives_the_same_masks_as_in_rust(tmp_path, tokenizer):
    source, artifact = tmp_path / "review.json", tmp_path / "review.sgc"
    source.write_text(json.dumps(Review.model_json_schema()))
    command = [BUILT / "sgc", "compile", source, "-t", TOKENIZERS / tokenizer, "-o", artifact]
    subprocess.run(command, check=True)
    assert sgc.Compiler(TOKENIZERS / tokenizer).compile(source).to_bytes() == artifact.read_bytes()

    grammar, rng = sgc.Grammar.load(artifact), random.Random(1)
    outputs = [sample(grammar, rng) for _ in range(20)]
    mask, masks = np.zeros(grammar.vocabulary.mask_words, np.int32), []
    for tokens in outputs:
        matcher = grammar.matcher()
        for token in tokens:
            matcher.fill_bitmask(mask)
            masks.append(mask.astype(">i4").tobytes().hex())
            assert matcher.accept_token(token)
    lines = "\n".join(" ".join(map(str, tokens)) for tokens in outputs)
    replay = [BUILT / "examples" / "replay", "masks", artifact]
    assert masks == subprocess.check_output(replay, input=lines, text=True).split()


def test_round_trips(compiler, tmp_path):
    grammar = compiler.regex("a+")
    data, thin = grammar.to_bytes(), grammar.to_bytes(thin=True)
    grammar.save(tmp_path / "a.sgc")
    copies = [
        sgc.Grammar.load(str(tmp_path / "a.sgc")),
        sgc.Grammar.from_bytes(memoryview(data)),
        sgc.Grammar.from_bytes(thin, compiler.vocabulary),
        pickle.loads(pickle.dumps(grammar)),
    ]
    assert [copy.to_bytes() for copy in copies] == [data] * 4
    assert len(thin) < len(data)
    assert (copies[0].source, copies[0].unenforced, copies[0].has_fallback) == ("a+", [], False)


def test_several_grammars_in_one_artifact(compiler, tmp_path):
    path = tmp_path / "both.sgc"
    sgc.Grammar.save_all([compiler.regex("a", name="a"), compiler.regex("b", name="b")], path)
    assert sgc.Grammar.load(path, "b").source == "b"
    assert list(sgc.Grammar.load_all(path)) == ["a", "b"]
    with pytest.raises(sgc.ArtifactError, match="give `name`"):
        sgc.Grammar.load(path)
    with pytest.raises(sgc.ArtifactError, match="no grammar named `c`"):
        sgc.Grammar.load(path, name="c")


def test_bad_artifacts_are_exceptions(compiler, tmp_path):
    grammar = compiler.regex("a+")
    other = sgc.Compiler(TOKENIZERS / "sentencepiece").vocabulary
    cases = [
        (grammar.to_bytes(thin=True), None, "thin"),
        (grammar.to_bytes(), other, "wrong tokenizer"),
        (grammar.to_bytes()[:-9], None, "truncated"),
        (b"{}", None, "not an .sgc"),
    ]
    for data, vocabulary, cause in cases:
        with pytest.raises(sgc.ArtifactError, match=cause):
            sgc.Grammar.from_bytes(data, vocabulary)
    with pytest.raises(FileNotFoundError):
        sgc.Grammar.load(tmp_path / "missing.sgc")
