"""What the serving adapters share, which needs neither host."""

import json
import logging
import subprocess
import threading
from concurrent.futures import CancelledError
from types import SimpleNamespace

import pytest
import transformers

import sgc
from sgc._serving import Output, Service
from sgc._serving.hooks import Host
from sgc._serving.metrics import Backlog, Event
from support import BUILT, TOKENIZERS


def start(flags=None, **settings):
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(TOKENIZERS / "byte-level")
    return Service(settings, tokenizer, None, flags or {})


def request(**fields):
    return {"structured_outputs": fields}


def counts(metrics):
    return {code or name: number for name, code, number in metrics.take()[0]}


def takes(grammar, text):
    matcher = grammar.matcher()
    return matcher.accept_bytes(text) and matcher.is_accepting()


@pytest.mark.parametrize("timeout", [None, 60, 60.5])
def test_a_request_compiles_under_the_timeout(timeout):
    answer = start(timeout=timeout).answer(request(grammar='start: "a"'))
    assert answer.grammar.format == "llguidance"


@pytest.mark.parametrize(
    ("key", "value"),
    [("timeout", timeout) for timeout in ["60", 0, -1, False, float("nan")]]
    + [("compile_threads", 0), ("token_budget", "no"), ("save_sources", True), ("artifacts", 1)],
)
def test_a_bad_setting_stops_the_start(key, value):
    with pytest.raises(sgc.Error, match=f"the {key} must be"):
        start(**{key: value})


def test_a_setting_overrides_the_hosts_flag_and_a_request_overrides_both():
    flags, array = {"disable_any_whitespace": True}, {"type": "array"}
    assert not takes(start(flags).answer(request(json=array)).grammar, "[1, 2]")
    service = start(flags, whitespace="spaced")
    assert takes(service.answer(request(json=array)).grammar, "[1, 2]")
    assert not takes(service.answer(request(json=array, **flags)).grammar, "[1, 2]")


def test_a_field_that_sgc_does_not_know_is_refused():
    service = start()
    with pytest.raises(sgc.CompileError, match="max_depth"):
        service.answer(request(json={}, max_depth=3))
    assert counts(service.metrics) == {"invalid-request": 1}


class HeldCompiles:
    """Makes a service's compiles wait until `go` is set, and tells when requests have looked."""

    def __init__(self, service):
        self.service, self.native = service, service._native
        self.go, self.started = threading.Event(), threading.Event()
        service._native = SimpleNamespace(
            look_up=self.native.look_up, near_miss=self.native.near_miss, compile=self.compile
        )

    def compile(self, *arguments):
        self.started.set()
        assert self.go.wait(60)
        return self.native.compile(*arguments)

    def ask(self, *arguments):
        return self.service.request_threads.submit(self.service.answer, *arguments)


def test_only_a_new_grammar_waits_and_equal_ones_share_a_compile(compiler, tmp_path):
    compiler.regex("prebuilt").save(tmp_path / "a.sgc")
    service = start(artifacts=tmp_path, compile_threads=1)
    service.answer(request(regex="cached"))
    held = HeldCompiles(service)
    waiting = [held.ask(request(json={"const": 1, "title": str(i)})) for i in range(200)]
    assert held.started.wait(60)
    abandoned = held.ask(request(regex="abandoned"), lambda: True)
    assert held.ask(request(regex="prebuilt")).result(60).event is Event.PREBUILT_HITS
    assert held.ask(request(regex="cached")).result(60).event is Event.CACHE_HITS
    assert isinstance(held.ask(request(grammar="root ::= (")).exception(60), sgc.CompileError)
    held.go.set()
    assert all(takes(answer.result(60).grammar, "1") for answer in waiting)
    assert isinstance(abandoned.exception(60), CancelledError)
    expected = {"PREBUILT_HITS": 1, "CACHE_HITS": 200, "CACHE_MISSES": 2, "syntax": 1}
    assert counts(service.metrics) == expected


def test_closing_drops_the_compiles_that_have_not_started():
    held = HeldCompiles(start(compile_threads=1))
    running = held.ask(request(regex="a"))
    assert held.started.wait(60)
    queued = held.ask(request(regex="b"))
    held.service.close()
    held.go.set()
    assert takes(running.result(60).grammar, "a")
    with pytest.raises(CancelledError):
        queued.result(60)


def test_an_error_never_quotes_another_clients_source():
    held = HeldCompiles(start())
    waiting = {name: held.ask(request(json={"title": name, "type": "?"})) for name in ("Al", "Bo")}
    assert held.started.wait(60)
    held.go.set()
    for name, answer in waiting.items():
        assert f'"{name}"' in str(answer.exception(60))


def test_saved_sources_build_into_what_the_next_server_asks_for(tmp_path):
    tag = {"type": "const_string", "value": "a"}
    requests = [
        request(json={"type": "array"}),
        request(json='{"maximum": 1e400}', disable_additional_properties=True),
        request(json=json.dumps({"name": "wrapped", "schema": {"type": "null"}})),
        request(json_object=True),
        request(regex="a\n"),
        request(choice=["a", "b"]),
        request(grammar='root ::= "é"'),
        request(grammar='start: "a"'),
        request(structural_tag=json.dumps({"type": "structural_tag", "format": tag})),
    ]
    options = {"whitespace": "spaced", "lenient": True, "max_states": 500_000}
    service = start(save_sources=tmp_path / "traffic", **options)
    for it in requests:
        service.answer(it)
    with pytest.raises(sgc.CompileError):
        service.answer(request(regex="("))
    service.request_threads.shutdown()
    subprocess.run([BUILT / "sgc", "build"], cwd=tmp_path / "traffic", check=True)
    for settings in (options, {}):
        later = start(artifacts=tmp_path / "traffic", **settings)
        assert {later.answer(it).event for it in requests} == {Event.PREBUILT_HITS}


def test_a_full_folder_keeps_what_it_has_and_says_so_once(tmp_path, caplog):
    service = start(save_sources=tmp_path / "traffic", save_limit=3 * 4096)
    for number in range(10):
        service.answer(request(regex=str(number)))
    service.request_threads.shutdown()
    assert len(list((tmp_path / "traffic").glob("*.json"))) == 3
    assert caplog.text.count("sources are not being saved") == 1


def test_an_untested_release_gets_a_warning_and_a_missing_hook_an_error(caplog):
    caplog.set_level(logging.WARNING)
    Host("pytest", ["0.1", pytest.__version__]).warn_if_untested()
    assert caplog.text == ""
    host = Host("pytest", ["0.1"])
    host.warn_if_untested()
    assert "only 0.1 have been tested" in caplog.text
    host.require(["pytest:MonkeyPatch.context"])
    for hook in ["pytest:MonkeyPatch.gone", "pytest.gone:Class", "collections.abc:Sized"]:
        with pytest.raises(sgc.Error, match=r"cannot run in pytest .*'pytest==0\.1\.\*'"):
            host.require([hook])


@pytest.fixture
def letters():
    """An output of any number of `a` and then `b`, whose tokens are 0, 1 and the end token 2."""
    compiler = sgc.Compiler(sgc.Vocabulary([b"a", b"b", "<end>"], [2]), cache=False)
    return Output(compiler.regex("a*b").matcher(), Backlog())


def fill(output):
    output.fill_bitmask(mask := sgc.allocate_bitmask(1, 3), 0)
    return int(mask[0, 0])


def test_an_output_takes_all_of_some_tokens_or_none(letters):
    assert not letters.accept([0, 1, 0])
    assert letters.valid_prefix([0, 1, 2, 2]) == [0, 1, 2]
    assert letters.accept([1, 2, 0])
    letters.rollback(2)
    assert (letters.is_finished(), fill(letters)) == (False, 0b100)


@pytest.mark.parametrize("is_draft", [False, True])
def test_only_a_narrowed_mask_of_the_output_itself_overrules_it(letters, is_draft):
    letters.limit(9, lambda: 4, ahead=1)
    assert fill(letters) == 0b11
    assert letters.accept([0, 0])
    assert fill(letters) == 0b10
    if is_draft:
        letters.rollback(2)
    assert letters.accept([1, 2])
    assert letters.close() is not is_draft
