import pytest

import sgc
from support import TOKENIZERS


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SGC_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def compiler():
    return sgc.Compiler(TOKENIZERS / "byte-level", cache=False)
