import subprocess
import sys

import pytest
from pydantic import ValidationError

from semantic.warehouse.files.options import FileTable
from semantic.warehouse.urls import parse_url


@pytest.mark.parametrize(
    ("url", "database"),
    [
        ("duckdb:///data/shop.duckdb", "data/shop.duckdb"),
        ("duckdb:////srv/my%20shop.duckdb", "/srv/my shop.duckdb"),
        ("duckdb:///:memory:", None),
    ],
)
def test_a_url_names_the_database(url, database):
    assert parse_url(url) == {"engine": "duckdb", "database": database}


@pytest.mark.parametrize(
    "url",
    [
        "oracle://me:s3cret@db/x",
        "duckdb://me:s3cret@db/x",
        "duckdb:///x?key=s3cret",
        "me:s3cret",
        "duckdb:///",
    ],
)
def test_other_urls_are_refused_without_their_password(url):
    with pytest.raises(ValueError, match=r"URL|not supported") as refusal:
        parse_url(url)
    assert "s3cret" not in str(refusal.value)


def test_a_file_table_is_a_path_or_options_written_as_text():
    assert FileTable.model_validate("data/*.csv").path == "data/*.csv"
    table = FileTable.model_validate(
        {"path": "a", "skip_rows": "2", "delimiter": "tab", "null_values": [None]}
    )
    assert (table.skip_rows, table.delimiter) == (2, "\t")
    assert "NULL" in table.null_values


@pytest.mark.parametrize(
    "options",
    [
        {"delimiter": ";;"},
        {"encoding": "klingon"},
        {"date_format": "DD/MM/YYYY"},
        {"decimal": ",", "thousands": ","},
        {"skip_rows": "-1"},
        {"delimeter": ";"},
    ],
    ids=str,
)
def test_options_that_cannot_work_are_refused(options):
    with pytest.raises(ValidationError):
        FileTable.model_validate({"path": "a.csv", **options})


def test_settings_load_no_driver_and_no_parser():
    code = "import sys, semantic.warehouse.settings; sys.exit(bool({'duckdb', 'sqlglot'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)
