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


def run_examples(page, folder):
    """Runs a page's Python blocks in order, and gives the names that they define."""
    manual = (ROOT / "docs" / page).read_text(encoding="utf-8")
    program = "".join(re.findall(r"^```python\n(.*?)^```", manual, re.MULTILINE | re.DOTALL))
    # A folder of the hub model's name stands in for it.
    save_model(folder / re.search(r'name = "(.*)"', program)[1])
    exec(program, names := {"__name__": "manual"})
    return names


def test_the_guide_to_tools_executes_a_call_for_each_question(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(run_examples("tools.md", tmp_path)["results"]) == 2


def test_the_guide_to_pydantic_gives_a_value_of_its_type(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("pydantic.md", tmp_path)
    assert isinstance(names["refund"], names["Refund"])


def test_the_guide_to_debugging_explains_from_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples("debugging.md", tmp_path)["explanation"].path == "$.items[0]"


def test_the_manuals_examples_run_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("python.md", tmp_path)
    output = names["tokens"][names["inputs"]["input_ids"].shape[1] :]
    for text in (names["text"], text_of(output, names["grammar"].vocabulary)):
        names["Review"].model_validate_json(text, strict=True)


def test_the_package_carries_the_command(tmp_path):
    def sgc_command(*arguments):
        command = [sys.executable, "-m", "sgc", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    (tmp_path / "yes.json").write_text('{"const": "yes"}')
    (tmp_path / "no.txt").write_text('"no"')
    assert sgc_command("--version").stdout == f"sgc {sgc.__version__}\n"
    assert sgc_command("sample", "yes.json", "-n", "1").stdout.strip() == '"yes"'
    assert sgc_command("check", "yes.json", "no.txt").returncode == 1
    assert sgc_command("check", "missing.json", "no.txt").returncode == 2

    tokenizer = ROOT / "fixtures/tokenizers/byte-level"
    assert sgc_command("init", "-t", tokenizer).returncode == 0
    assert sgc_command("build").returncode == 0
    # A build has to notice a new version of the package, under the same Python.
    assert "_native" in (tmp_path / "target/sgc/.sgc-stamp").read_text()
