"""Starts the installed host's real HTTP server on a CPU, for the tests and the benchmarks."""

import contextlib
import importlib.metadata
import importlib.util
import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import openai
import psutil
from huggingface_hub import snapshot_download
from prometheus_client.parser import text_string_to_metric_families

HOST = "vllm" if importlib.util.find_spec("vllm") else "sglang"
VERSION = importlib.metadata.version(HOST)
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

# Both hosts read these as they are imported.
ENVIRONMENT = {
    "DO_NOT_TRACK": "1",
    "GLOO_SOCKET_IFNAME": "lo",
    "HF_HUB_OFFLINE": "1",
    "OMP_NUM_THREADS": "1",
    "TORCHDYNAMO_DISABLE": "1",
    "SGLANG_HOST_IP": "127.0.0.1",
    "SGLANG_USE_CPU_ENGINE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_TARGET_DEVICE": "cpu",
    "VLLM_USE_V2_MODEL_RUNNER": "0" if VERSION.startswith("0.33.") else "1",
}
_COMMANDS = {
    "vllm": """-m vllm.entrypoints.cli.main serve {model} --enforce-eager --max-model-len 1024
        --max-num-seqs 32 --kv-cache-memory-bytes 600000000 --enable-auto-tool-choice
        --compilation-config {{"custom_ops":["none"]}}""",
    "sglang": """-m sglang.launch_server --model-path {model} --device cpu --context-length 1024
        --attention-backend torch_native --max-total-tokens 8192 --max-running-requests 32
        --enable-metrics --sleep-on-idle""",
}
_START_SECONDS = 600


def download_model() -> Path:
    return Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"]))


def sgc_flags(settings: Mapping[str, object]) -> list[str]:
    """The flags that turn sgc on."""
    text = json.dumps({"sgc": settings}, default=str)
    if HOST == "vllm":
        return ["--additional-config", text]
    return ["--grammar-backend", "sgc", "--json-model-override-args", text]


class Server:
    """A running server, as a context manager. Its tool calls are in the Hermes format."""

    def __init__(
        self,
        log: Path,
        flags: Sequence[str],
        model: object = MODEL,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        with socket.create_server(("127.0.0.1", 0)) as unused:
            port = unused.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.client = openai.OpenAI(base_url=f"{self.url}/v1", api_key="none", max_retries=0)
        self._log = log
        command = [sys.executable, *(part.format(model=model) for part in _COMMANDS[HOST].split())]
        command += ["--host", "127.0.0.1", "--port", str(port), "--served-model-name", "m"]
        command += ["--dtype", "float32", "--tool-call-parser", "hermes", *flags]
        with log.open("wb") as file:
            variables = {**os.environ, **ENVIRONMENT, **(environment or {})}
            self._process = psutil.Popen(command, stdout=file, stderr=file, env=variables)

    def __enter__(self) -> Self:
        deadline = time.monotonic() + _START_SECONDS
        while not self.is_up():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.__exit__()
                raise RuntimeError(f"the server did not start:\n{self.log()[-5000:]}")
            time.sleep(1)
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(10)

    def _processes(self) -> list[Any]:
        if self._process.poll() is not None:
            return []
        return [self._process, *self._process.children(recursive=True)]

    def is_up(self) -> bool:
        try:
            with urllib.request.urlopen(f"{self.url}/health", timeout=60):
                return True
        except OSError:
            return False

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def memory(self) -> int:
        """The resident bytes of all its processes."""
        return sum(process.memory_info().rss for process in self._processes())

    def metrics(self) -> dict[str, float]:
        """Each sample by its name, and each refusal by its code too."""
        with urllib.request.urlopen(f"{self.url}/metrics") as response:
            families = list(text_string_to_metric_families(response.read().decode()))
        values: dict[str, float] = {}
        for sample in (sample for family in families for sample in family.samples):
            values[sample.name] = values.get(sample.name, 0) + sample.value
            if sample.name == "sgc_refusals_total":
                values[sample.labels["code"]] = sample.value
        return values

    def chat(self, prompt: str = "Tell me about the weather in Oslo", **fields: Any) -> Any:
        """A greedy chat completion, unless `fields` say otherwise."""
        messages = [{"role": "user", "content": prompt}]
        defaults = {"model": "m", "messages": messages, "temperature": 0, "max_tokens": 60}
        return self.client.chat.completions.create(**defaults | fields)


def constrained(kind: str, value: Any) -> dict[str, Any]:
    """The fields of a chat completion for a constraint, whose `kind` is vLLM's name for it."""
    if kind in ("json", "structural_tag") and isinstance(value, str):
        value = json.loads(value)
    if kind == "json":
        named = {"name": "answer", "schema": value}
        return {"response_format": {"type": "json_schema", "json_schema": named}}
    if kind == "structural_tag":
        return {"response_format": value}
    if HOST == "vllm":
        return {"extra_body": {"structured_outputs": {kind: value}}}
    return {"extra_body": {"ebnf" if kind == "grammar" else kind: value}}
