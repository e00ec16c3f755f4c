"""The package as a whole: its names, its entry points and the manual's examples."""

import importlib.metadata
import pickle
import pkgutil
import re
import subprocess
import sys
import tomllib

import pytest

import sgc
from support import ROOT, save_model, text_of


def test_only_the_intended_names_are_public():
    names = {*dir(sgc), *(module.name for module in pkgutil.iter_modules(sgc.__path__))}
    assert {name for name in names if name[0] != "_"} == {*sgc.__all__, "transformers"}


def test_pickles_name_no_private_module(compiler):
    values = [compiler.vocabulary, compiler.regex("a"), sgc.diff(True, True), sgc.CompileError("a")]
    assert [value for value in values if b"sgc._" in pickle.dumps(value)] == []


def test_importing_sgc_imports_no_optional_package():
    code = "import sgc, sys; print({'torch', 'transformers', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("group", ["vllm.general_plugins", "sglang.srt.plugins"])
def test_a_plugin_is_found_by_its_entry_point(group):
    project = tomllib.loads((ROOT / "python" / "pyproject.toml").read_text())["project"]
    entry = importlib.metadata.EntryPoint("sgc", project["entry-points"][group]["sgc"], group)
    assert callable(entry.load())


def test_the_manuals_examples_run_in_order(tmp_path, monkeypatch):
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    program = "".join(re.findall(r"^```python\n(.*?)^```", manual, re.MULTILINE | re.DOTALL))
    # A folder of the hub model's name stands in for it.
    monkeypatch.chdir(tmp_path)
    save_model(tmp_path / re.search(r'name = "(.*)"', program)[1])
    exec(program, names := {"__name__": "manual"})
    output = names["tokens"][names["inputs"]["input_ids"].shape[1] :]
    for text in (names["text"], text_of(output, names["grammar"].vocabulary)):
        names["Review"].model_validate_json(text, strict=True)
