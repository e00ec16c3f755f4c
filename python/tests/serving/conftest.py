import os

import servers

os.environ |= servers.ENVIRONMENT

# These two drive a host's insides, which differ in every release, to script a model and its drafts.
SCRIPTED = {"test_vllm_engine.py": "0.33.", "test_sglang_scheduler.py": "0.5."}
collect_ignore = [
    file
    for file, release in SCRIPTED.items()
    if servers.HOST not in file or not servers.VERSION.startswith(release)
]
