import gzip
import os
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pytest
from sqlglot import exp

from semantic.warehouse.base import Relation
from semantic.warehouse.connect import connect
from semantic.warehouse.files.options import FileTable
from semantic.warehouse.settings import ConnectionSettings
from semantic_lineage.core.errors import EvaluationError

TABLE = Relation(None, "raw", "stock")
CLEAN = "sku,on_hand,cost\ncafé €,1000,12.5\ntea,2000,1003.25\n"
CLEAN_ROWS = [
    {"sku": "café €", "on_hand": 1000, "cost": 12.5},
    {"sku": "tea", "on_hand": 2000, "cost": 1003.25},
]


@pytest.fixture
def read(tmp_path):
    def read(content: str | bytes | None, path: str = "stock.csv", **options) -> list[dict]:
        if content is not None:
            (tmp_path / path).write_bytes(content.encode() if isinstance(content, str) else content)
        files = {"raw.stock": FileTable(path=path, **options)}
        with connect(ConnectionSettings(root=tmp_path, files=files)) as warehouse:
            rows = warehouse.run(exp.select("*").from_(warehouse.table(TABLE)))
            columns = warehouse.describe([TABLE])[TABLE]
            return [dict(zip(columns, row, strict=True)) for row in rows]

    return read


def column(*values: str) -> str:
    return "id;x\n" + "".join(f"r;{value}\n" for value in values)


SAVED = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "tabs": CLEAN.replace(",", "\t"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1),
    "blank rows": "\n\n" + CLEAN.replace("\ntea", "\n\n,,\n  \ntea") + ",,\n",
    "spaces after commas": CLEAN.replace(",", ", "),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "title": "Stock count\n" + CLEAN,
    "title with a comma": "Stock count, March\nExported,2026-03-31\n\n" + CLEAN,
    "excel hint": "sep=|\n" + CLEAN.replace(",", "|"),
    "repeated header": CLEAN.replace("\ntea", "\nsku,on_hand,cost\ntea"),
    "grouped digits": 'sku,on_hand,cost\ncafé €,"1,000",12.5\ntea,"2,000","1,003.25"\n',
    "german": "Bestand;;\r\n\r\nsku;on_hand;cost\r\ncafé €;1.000;12,50\r\ntea;2.000;1.003,25\r\n;;\r\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_csv_is_read_as_people_save_it(read, form):
    assert read(SAVED[form]) == CLEAN_ROWS


@pytest.mark.parametrize(
    ("texts", "options", "values"),
    [
        (["NO", "NO"], {}, ["NO", "NO"]),
        (["NA", "DE"], {}, ["NA", "DE"]),
        (["00123", "456"], {}, ["00123", "456"]),
        (["12345678901234567890"], {}, ["12345678901234567890"]),
        (["paid ", "paid"], {}, ["paid ", "paid"]),
        (["TRUE", "false"], {}, [True, False]),
        (["1", "N/A", "", " -2 "], {}, [1, None, None, -2]),
        (["1 234,5", "\u22122,5"], {}, [1234.5, -2.5]),
        (["1.234"], {"decimal": ","}, [1234]),
        (["1.234"], {"thousands": ","}, [1.234]),
        (["1", "-"], {"null_values": ["-"]}, [1, None]),
        (["1.10"], {"types": {"X": "string"}}, ["1.10"]),
        (["007"], {"types": {"x": "integer"}}, [7]),
        (["12,50"], {"types": {"x": "decimal(12,2)"}}, [Decimal("12.50")]),
        (["01/02/2026", "25/04/2026"], {}, [date(2026, 2, 1), date(2026, 4, 25)]),
        (["01/02/2026", "4/25/2026"], {}, [date(2026, 1, 2), date(2026, 4, 25)]),
        (["01.02.2026 14:30"], {}, [datetime(2026, 2, 1, 14, 30)]),
        (["Feb 1, 2026"], {}, [date(2026, 2, 1)]),
        (["01/02/26"], {"date_format": "%d/%m/%y"}, [date(2026, 2, 1)]),
        (["20260201"], {"date_format": "%Y%m%d"}, [date(2026, 2, 1)]),
        (["1/2/26 14h"], {"timestamp_format": "%m/%d/%y %Hh"}, [datetime(2026, 1, 2, 14)]),
        (["2026-02-01", "2026-02-01 09:30"], {}, [datetime(2026, 2, 1), datetime(2026, 2, 1, 9, 30)]),
        (["2026-02-01T09:00+02:00", "2026-02-01T07:00:00Z"], {}, [datetime(2026, 2, 1, 7, tzinfo=UTC)] * 2),
    ],
    ids=str,
)
def test_values_keep_their_meaning(read, texts, options, values):
    assert [row["x"] for row in read(column(*texts), **options)] == values


def test_a_point_between_commas_is_decimal_unless_the_file_shows_otherwise(read):
    assert read("id,x\nr,1.234\n") == [{"id": "r", "x": 1.234}]
    assert read('x,y\n1.234,"2,50"\n') == [{"x": 1234, "y": 2.5}]


def test_a_late_value_has_its_say(read):
    assert read(column(*["123"] * 60_000, "00123"))[-1]["x"] == "00123"


REFUSED = {
    "long last row": (CLEAN + "mug,3,4,25\n", {}, r"stock.csv:4: .*3 fields .* 4"),
    "short row after a title": ("Title\n\n" + CLEAN + "mug\ncup,1,2\n", {}, "stock.csv:6: "),
    "open quote": (CLEAN + '"mug,3,4\ncup,1,2\n', {}, "stock.csv:4: a quoted value"),
    "empty": ("", {}, "stock.csv:1: .*header"),
    "no header": ("1;1,50\n2;2,50\n", {}, "stock.csv:1: .*`(skip_rows|delimiter)`"),
    "wide title": ("Stock,March,\n" + CLEAN, {}, "stock.csv:1: .*`skip_rows`"),
    "one column with a late delimiter": ("note\na\nb\nc|d\n", {}, "`skip_rows`"),
    "two delimiters": ("a;b,c\nd;e,f\n", {}, "stock.csv:1: .*`delimiter`"),
    "same name twice": ("a,A\nx,y\n", {}, "stock.csv:1: two columns"),
    "total row": (CLEAN + "Total,3000,\n", {}, "stock.csv:4: .*total"),
    "two encodings": (CLEAN.encode() + b"th\xe9,1,2\n", {}, "stock.csv:4: .*`encoding`"),
    "thousand or fraction": (column("7", "1.234"), {}, 'stock.csv:3: `x` .*`decimal: ","`'),
    "day or month": (column("01/01/2026", "01/02/2026"), {}, 'stock.csv:3: `x` .*date_format: "%m/%d/%Y"'),
    "short year": (column("01/02/26"), {}, 'stock.csv:2: `x` .*date_format: "%d/%m/%y"'),
    "short year as a date": (column("1.2.26"), {"types": {"x": "date"}}, "stock.csv:2: .*`date_format`"),
    "wrong date format": (column("01/02/26"), {"date_format": "%d/%m/%Y"}, "stock.csv:2: .*`date_format`"),
    "both date orders": (column("25/04/2026", "26/04/2026", "04/25/2026"), {}, "stock.csv:4: `x`"),
    "both decimal marks": (column("1,5", "2,5", "3.5"), {}, "stock.csv:4: `x` .*`decimal`"),
    "accountant's minus": (column("1", "2", "(3)"), {}, "stock.csv:4: `x` holds numbers"),
    "late text": (column(*["1"] * 1000, "soon"), {}, "stock.csv:1002: `x` .*`null_values`"),
    "fraction as integer": (column("1", "1.5"), {"types": {"x": "integer"}}, "stock.csv:3: `x` is INTEGER"),
    "misspelt column": (CLEAN, {"types": {"cots": "double"}}, "did you mean `cost`"),
    "misspelt type": (CLEAN, {"types": {"cost": "doubel"}}, "unknown type `doubel`"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_doubt_is_refused_with_its_place_and_its_remedy(read, case):
    content, options, message = REFUSED[case]
    with pytest.raises(EvaluationError, match=message):
        read(content, **options)


def test_options_settle_the_layout(read):
    assert read("Stock,March,\n" + CLEAN, skip_rows=1) == CLEAN_ROWS
    assert read("sku,2026\na,1\n", skip_rows=0) == [{"sku": "a", "2026": 1}]
    assert read("a;b,c\nd;e,f\n", delimiter=";") == [{"a": "d", "b,c": "e,f"}]
    assert read("city\nŁódź\n".encode("cp1250"), encoding="cp1250") == [{"city": "Łódź"}]


def test_a_glob_matches_columns_by_name_and_is_as_new_as_its_newest_file(read, tmp_path):
    (tmp_path / "a.csv").write_text("sku,cost\na,1\n")
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(b"Cost;SKU\n2;b\n"))
    os.utime(tmp_path / "a.csv", (0, 2000))
    os.utime(tmp_path / "b.csv.gz", (0, 1000))
    assert read(None, "*.csv*") == [{"sku": "a", "cost": 1}, {"sku": "b", "cost": 2}]
    with connect(
        ConnectionSettings(root=tmp_path, files={"raw.stock": FileTable(path="*.csv*")})
    ) as warehouse:
        assert warehouse.file_time(TABLE) == datetime.fromtimestamp(2000, UTC)

    (tmp_path / "c.csv").write_text("sku,price\nc,3\n")
    with pytest.raises(EvaluationError, match=r"c\.csv:1: its columns differ"):
        read(None, "*.csv*")


def test_parquet_keeps_its_types_unless_told_otherwise(read, tmp_path):
    duckdb.connect().execute(f"copy (select 1.50 as cost, 7 as sku) to '{tmp_path / 'stock.parquet'}'")
    assert read(None, "stock.parquet") == [{"cost": Decimal("1.50"), "sku": 7}]
    assert read(None, "stock.parquet", types={"sku": "text"})[0]["sku"] == "7"


def test_json_keeps_text_as_text_and_guesses_no_date(read):
    line = '{"sku": "123", "cost": 1.5, "at": "2026-02-01T09:00:00+02:00"}\n'
    assert read(line, "stock.jsonl") == [
        {"sku": "123", "cost": 1.5, "at": datetime(2026, 2, 1, 7, tzinfo=UTC)}
    ]
    with pytest.raises(EvaluationError, match=r"stock\.json: `on` .*date_format"):
        read('[{"on": "01-02-26"}]', "stock.json")


@pytest.mark.parametrize("name", ["stock.json", "stock.parquet", "stock.xlsx", "stock.csv.gz"])
def test_a_file_that_is_not_what_it_seems_is_named(read, name):
    with pytest.raises(EvaluationError, match=f"^{name}(:1)?: "):
        read("{not this", name)


@pytest.mark.parametrize(
    "cells", [("$12.50", "-$1,003.25"), ("12,50 €", "-1.003,25 €"), ("12.5", "$-1003.25")]
)
def test_money_is_read_on_the_entrys_word(read, cells):
    with pytest.raises(
        EvaluationError, match=r"stock.csv:[23]: `x` .* currency sign; set `types: \{x: double"
    ):
        read(column(*cells))
    assert [row["x"] for row in read(None, types={"x": "double"})] == [12.5, -1003.25]
    assert [row["x"] for row in read(None, types={"x": "text"})] == list(cells)


def test_two_currencies_are_not_added_up_and_prose_may_name_one(read):
    with pytest.raises(EvaluationError, match=r"stock.csv:3: `x` holds more than one currency"):
        read(column("$1", "€1"), types={"x": "double"})
    assert read(column("costs $1", "$2", "free"))[1]["x"] == "$2"


@pytest.mark.parametrize(("name", "options"), [("ordered_at", {}), ("x", {"types": {"x": "timestamp"}})])
def test_serial_dates_are_read_on_the_entrys_word(read, name, options):
    with pytest.raises(EvaluationError, match=rf"stock.csv:2: `{name}` .* set `date_format: serial`"):
        read(f"units,{name}\n46023,46023\n46024,46024.5\n", **options)
    assert [tuple(row.values()) for row in read(None, date_format="serial", **options)] == [
        (46023, datetime(2026, 1, 1)),
        (46024, datetime(2026, 1, 2, 12)),
    ]


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (["1", '"n/a"', "null", "-3"], {}, [1, None, None, -3]),
        (["1", '""', "2.5"], {}, [1.0, None, 2.5]),
        (["1", '"-"'], {"null_values": ["-"], "types": {"x": "decimal(4,1)"}}, [Decimal("1.0"), None]),
        (["1", '"one"'], {}, ["1", '"one"']),
        (['"1"', '"2.5"'], {"types": {"x": "double"}}, [1.0, 2.5]),
    ],
)
def test_json_numbers_may_have_gaps(read, values, options, expected):
    rows = read("".join(f'{{"x": {value}}}\n' for value in values), "stock.jsonl", **options)
    assert [(row["x"], type(row["x"])) for row in rows] == [(value, type(value)) for value in expected]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('// exported today\n{"a": 1}\n', 1),
        ('{"a": 1}\n\n\n{"a" 2}\n{"a": 3}\n', 4),
        ('{"a": 1}\n{"a":\n{"a": 3}\n', 2),
        ('[\n{"a": 1},\n{"a" 2}\n]', 3),
    ],
)
def test_malformed_json_is_refused_with_its_file_and_line(read, tmp_path, text, line):
    (tmp_path / "1.json").write_text('{"a": 0}\n')
    (tmp_path / "2.json").write_text(text)
    with pytest.raises(EvaluationError, match=rf"^2\.json:{line}: is not valid JSON"):
        read(None, "*.json")


@pytest.mark.parametrize("text", ["", "\n", "[]"])
def test_json_without_records_is_not_a_table_that_lost_its_columns(read, text):
    with pytest.raises(EvaluationError, match=r"stock\.json: it holds no records"):
        read(text, "stock.json")


def test_a_json_field_in_two_spellings_is_not_read_as_null(read):
    with pytest.raises(EvaluationError, match=r"stock.jsonl: the field `cost` is also spelt `Cost`"):
        read('{"cost": 1}\n{"Cost": 2}\n', "stock.jsonl")
