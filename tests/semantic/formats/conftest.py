import pytest

from tests.support.conversions import Converter


@pytest.fixture
def converter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Converter(tmp_path)
