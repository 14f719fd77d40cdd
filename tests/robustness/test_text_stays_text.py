"""One value that means something to every format arrives in each as the text that it is."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.support.workspace import NOW

VALUE = "=1');--<b>]]>|[a](b)`@all\n::error::x%0A\x1b[2J\x01"


@pytest.fixture
def printed(store):
    store.sql(f"update raw.orders set order_status = $${VALUE}$$ where order_id = 16")
    return lambda output: store.run(f"check --now {NOW} --format {output}").stdout


def test_sql(store, printed):
    [finding] = json.loads(printed("json"))["findings"]
    assert finding["observed"]["values"] == {VALUE: 1}
    store.edit("metrics/metrics.yml", "[pending,", f"[{json.dumps(VALUE)}, pending,")
    assert store.check().status == "pass"


def test_the_terminal(printed):
    assert not re.search(r"[\x00-\x09\x0b-\x1f]|^::", printed("text"), re.MULTILINE)


def test_junit(printed):
    document = ElementTree.fromstring(printed("junit"))
    assert "<b>]]>" in "".join(document.itertext())
    assert document.find(".//b") is None


def test_markdown(printed):
    prose = re.sub(r"(?s)(`{3,}).*?\1|\\.", "", printed("markdown"))
    assert "all" in printed("markdown")
    assert not re.search(r"<b>|\[a\]\(b\)|(?<![`\w])@all|\x1b", prose)


def test_annotations(printed):
    [line] = printed("github").splitlines()
    assert line.startswith("::warning ") and "%250A" in line


def test_csv(store, printed):
    rows = csv.reader(
        io.StringIO(store.run("query monthly_active_users --group-by order__status --format csv").stdout)
    )
    assert [row[0] for row in rows if "@all" in row[0]] == [f"'{VALUE}"]


@pytest.mark.parametrize(
    "command", ["query web_orders --group-by order__status --format csv", "check --format markdown"]
)
def test_a_pipe_gets_utf_8_in_any_locale(store, command):
    store.sql("update raw.orders set order_status = 'bestätigt ✅' where order_id = 12")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [sys.executable, "-m", "semantic", *command.split()], capture_output=True, env=os.environ | ascii_only
    )
    assert "bestätigt ✅" in done.stdout.decode()
