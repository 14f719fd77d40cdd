from decimal import Decimal

import pytest
import yaml

from semantic.io.files import read_text, write_text
from semantic.io.yaml_reader import parse_mapping
from semantic.io.yaml_writer import dump_yaml, inline, with_entry
from semantic_lineage.core.errors import InvalidError

AWKWARD = [
    *("", " a", "null", "~", "NO", "on", "y", "010", "1e3", "12:30", "2026-05-01", "<<", "=", "- a", "*a"),
    *("a, b", "a: b", "a #b", "{{ a }}", "it's", '"a"', "a\nb", "a\u2028b", "\x85", "Zürich ✅", "a b " * 60),
]


@pytest.mark.parametrize("text", AWKWARD)
def test_text_reads_back_the_same_here_and_in_other_tools(text):
    word = inline(text)
    assert "\n" not in word
    document = {"a": text, "b": [text, text], "c": {text: text}}
    for written in (dump_yaml(document), f"a: {word}\nb: [{word}, {word}]\nc:\n  {word}: {word}\n"):
        assert parse_mapping(written, "a.yml", []) == yaml.safe_load(written) == document


def test_decimals_are_written_in_full():
    assert inline({"min": Decimal("1E-7"), "max": Decimal("1.20E+6")}) == "{min: 0.0000001, max: 1200000}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "k:\n  - {a: b}\n"),
        ("# Ours\nx: 1", "# Ours\nx: 1\nk:\n  - {a: b}\n"),
        ("k:  # none\nx: 1\n", "k: [{a: b}]  # none\nx: 1\n"),
        ("k: null\n", "k: [{a: b}]\n"),
        ("k: []\n", "k: [{a: b}]\n"),
        ("k: [é,  # one\n]\n", "k: [é, {a: b},  # one\n]\n"),
        ("k:\n- c: d  # all\n\n# Next\nx: 1\n", "k:\n- c: d  # all\n- {a: b}\n\n# Next\nx: 1\n"),
        ("k:\n    - c:\n        - d", "k:\n    - c:\n        - d\n    - {a: b}"),
        ("k:\n  - c: |\n      d\nx: 1\n", "k:\n  - c: |\n      d\n  - {a: b}\nx: 1\n"),
    ],
)
def test_an_item_is_added_and_the_rest_stays(before, after):
    assert with_entry(before, "a.yml", "k", [{"a": "b"}]) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("k:\n", "k: {a: b}\n"),
        ("{k: {c: d}}", "{k: {c: d, a: b}}"),
        ("k:\n  c: d # e\n", "k:\n  c: d # e\n  a: b\n"),
    ],
)
def test_a_pair_is_added_and_the_rest_stays(before, after):
    assert with_entry(before, "a.yml", "k", {"a": "b"}) == after


@pytest.mark.parametrize("text", ["{x: 1}\n", "x: &same [c]\nk: *same\n"])
def test_an_edit_that_would_change_more_is_left_to_the_user(text):
    with pytest.raises(InvalidError, match=r"a\.yml.*cannot be edited.*add `\{a: b\}` under `k:`"):
        with_entry(text, "a.yml", "k", [{"a": "b"}])


def test_an_edited_file_keeps_its_line_ends(tmp_path):
    (tmp_path / "a.yml").write_bytes(b"k:\r\n  c: d\r\n")
    write_text(tmp_path, "a.yml", with_entry(read_text(tmp_path, "a.yml"), "a.yml", "k", {"a": "b"}))
    assert (tmp_path / "a.yml").read_bytes() == b"k:\r\n  c: d\r\n  a: b\r\n"


def test_a_choice_from_the_command_line_is_written_as_its_word(store):
    assert store.run("subscribe data --kind freshness --digest daily").exit_code == 0
    assert store.read("semantic.yml").endswith("  - {owner: data, kinds: [freshness], digest: daily}\n")
