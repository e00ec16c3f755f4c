"""Times llama.cpp under its own grammars, on the prompts that `sgc-bench-decode speed` printed.

Usage: llama_cpp.py LLAMA_SERVER MODEL.gguf < speed.jsonl

It starts the server on a free port of this machine. The times are the server's own, after the
prompt. Tool calls and regular expressions are left out, since its endpoint takes neither.
"""

import json
import socket
import subprocess
import sys
import time
import urllib.request
from collections import defaultdict
from typing import Any

STARTUP_SECONDS = 120


def call(port: int, path: str, body: dict[str, Any] | None = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/{path}", data) as response:
        return json.load(response)


def wait_until_ready(port: int, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + STARTUP_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            call(port, "health")
        except OSError:
            time.sleep(0.2)
        else:
            return
    sys.exit("the server did not start")


def report(port: int) -> None:
    totals: dict[tuple[str, str], list[tuple[int, float]]] = defaultdict(list)
    for case in map(json.loads, sys.stdin):
        if case["schema"] is None or "tools" in case["schema"]:
            continue
        request = {"prompt": case["prompt"], "temperature": 0, "n_predict": 200}
        for name, extra in [("its grammar", {"json_schema": case["schema"]}), ("none", {})]:
            timings = call(port, "completion", request | extra)["timings"]
            # The first token comes from the prompt's pass, which is not in this time.
            totals[case["kind"], name].append((timings["predicted_n"] - 1, timings["predicted_ms"]))
    print("| kind | constraint | prompts | tokens | tokens/s |\n|---|---|--:|--:|--:|")
    for (kind, name), rows in totals.items():
        tokens, seconds = sum(row[0] for row in rows), sum(row[1] for row in rows) / 1000
        print(f"| {kind} | {name} | {len(rows)} | {tokens} | {tokens / seconds:.0f} |")


def main() -> None:
    program, model = sys.argv[1:]
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [program, "--model", model, "--port", str(port), "--parallel", "1", "--log-disable"]
    with subprocess.Popen(command) as server:
        try:
            wait_until_ready(port, server)
            report(port)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
