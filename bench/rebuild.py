#!/usr/bin/env python3
"""Times `sgc build` on a project of many MaskBench schemas: cold, and in each kind of rebuild."""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def write_schemas(sgc: Path, corpus: Path, folder: Path, count: int) -> None:
    """Writes the first `count` schemas that sgc can read."""
    folder.mkdir()
    written = 0
    with gzip.open(corpus, "rt", encoding="utf-8") as lines:
        for line in lines:
            path = folder / f"{written:04}.json"
            path.write_text(json.dumps(json.loads(line)["schema"], indent=2), encoding="utf-8")
            read = subprocess.run(
                [sgc, "inspect", "--dump", path], capture_output=True, check=False
            )
            written += read.returncode == 0
            if written == count:
                return
    sys.exit(f"the corpus has only {written} schemas that compile")


def build(sgc: Path, project: Path, *flags: str) -> tuple[float, float, float]:
    """The build's seconds, its processor seconds and its peak memory in MiB."""
    environment = {**os.environ, "SGC_CACHE_DIR": str(project / "cache")}
    log = project / "log"
    with log.open("w") as stderr:
        start = time.perf_counter()
        child = subprocess.Popen(
            [sgc, "build", *flags], cwd=project, env=environment, stderr=stderr
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(log.read_text())
    peak = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return seconds, usage.ru_utime + usage.ru_stime, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sgc", type=Path, help="the sgc binary")
    parser.add_argument("tokenizer", type=Path, help="a tokenizer's folder or file")
    parser.add_argument("corpus", type=Path, help="maskbench.jsonl.gz")
    parser.add_argument("--schemas", type=int, default=1000)
    args = parser.parse_args()
    sgc = args.sgc.resolve()

    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        write_schemas(sgc, args.corpus, project / "schemas", args.schemas)
        tokenizer = json.dumps(str(args.tokenizer.resolve()))
        manifest = f'sources = ["schemas/*.json"]\n[tokenizers]\nmodel = {tokenizer}\n'
        (project / "sgc.toml").write_text(manifest)

        runs = {"cold": build(sgc, project), "unchanged": build(sgc, project)}
        artifact = (project / "target/sgc/model.sgc").stat().st_size
        (project / "schemas/0000.json").write_text('{"enum": ["edited"]}')
        runs["one schema edited"] = build(sgc, project)
        shutil.rmtree(project / "target")
        runs["`--check` in a fresh clone, warm cache"] = build(sgc, project, "--check")

    print(f"{args.schemas} schemas, an artifact of {artifact / (1 << 20):.0f} MiB\n")
    print("| build | seconds | of cold | processor seconds | peak MiB |\n|---|---|---|---|---|")
    for name, (seconds, processor, peak) in runs.items():
        share = seconds / runs["cold"][0]
        print(f"| {name} | {seconds:.2f} | {share:.1%} | {processor:.2f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
