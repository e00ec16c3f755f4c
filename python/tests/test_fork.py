"""A process that forks while one of its threads compiles."""

import subprocess
import sys

import pytest

from support import TOKENIZERS

# Each round has a new compiler, so that forks also fall into the preparing of its vocabulary.
PROGRAM = """
import faulthandler, os, sys, threading, time, sgc

fields = {f"k{i}": {"format": "uri", "maxLength": 30 + i} for i in range(4)}
for delay in (0, 0.001, 0.003, 0.01, 0.03):
    compiler = sgc.Compiler(sys.argv[1], cache=sgc.Cache(f"{sys.argv[2]}/{delay}"))
    results = []
    compile = lambda: results.append(compiler.json_schema({"properties": fields}).to_bytes())
    threads = [threading.Thread(target=compile) for _ in range(2)]
    for thread in threads:
        thread.start()
    time.sleep(delay)
    if (child := os.fork()) == 0:
        faulthandler.dump_traceback_later(60, exit=True)
        compile()
        os._exit(0)
    for thread in threads:
        thread.join()
    assert os.waitpid(child, 0)[1] == 0
    assert len(results) == 2
print("done")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no fork")
def test_both_processes_finish_the_compile(tmp_path):
    command = [sys.executable, "-c", PROGRAM, TOKENIZERS / "byte-level", tmp_path]
    assert subprocess.check_output(command, text=True, timeout=120) == "done\n"
