import logging
from datetime import timedelta

import pytest

from semantic.warehouse.adapters import pool


def test_a_drivers_words_are_not_logged_before_secrets_are_taken_out(caplog, monkeypatch):
    def refuse():
        raise pool.DroppedError("cannot reach sc://host/;token=hunter2")

    monkeypatch.setattr(pool, "_WAITS_BEFORE_RECONNECTING", (0,))
    with caplog.at_level(logging.DEBUG, "semantic"), pytest.raises(pool.DroppedError):
        pool.ConnectionPool(refuse, 1, timedelta(seconds=60)).use(lambda connection: None)
    assert "hunter2" not in caplog.text
