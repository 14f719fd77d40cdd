import tracemalloc
from io import BytesIO

import pytest

from semantic.io.files import read_file
from semantic.io.text import NotTextError, find_encoding
from semantic_lineage.core.errors import InvalidError

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
WESTERN = ["plain", "é", "ÅÄÖ åäö", "äöüÄÖÜß", "€5", "„groß“ …", "naïve ½ ° ±"]
LAYOUTS = ["a: {}", "select {}", "a,b\n1,{}\n", "a,b\n1,{}x\n", "a,b\n" + "1,abc\n" * 12_000 + "2,{}\n"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1252", WESTERN), *((name, [*WESTERN, "日本語", "Привет", "✅"]) for name in UNICODE)],
)
def test_a_file_reads_as_it_was_typed(tmp_path, encoding, words):
    for text in (layout.format(word) for layout in LAYOUTS for word in words):
        (tmp_path / "a").write_bytes(text.encode(encoding))
        assert read_file(tmp_path / "a", "a") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("row", ["1,Zürich\0\n", "12,Zürich\0\n\n", "1\0,Zürich\n"])
def test_a_stray_nul_does_not_make_a_file_utf_16(encoding, row):
    assert find_encoding(BytesIO(f"id,city\n{row}".encode(encoding))) == encoding


def test_a_comment_in_another_alphabet_does_not_make_a_model_unreadable(tmp_path):
    (tmp_path / "a").write_bytes("-- остатки на складе\nselect 1".encode("cp1251"))
    assert read_file(tmp_path / "a", "a").endswith("\nselect 1")


REFUSED = {
    "Windows text after UTF-8": ("a: é\n".encode() + "b: é\n".encode("cp1252"), 2),
    "UTF-8 after Windows text": ("\n\na: é\n".encode("cp1252") + "b: é\n".encode(), 3),
    "a byte of no encoding": (b"a: 1\n" * 20_000 + b"b: \x81\n", 20_001),
    "UTF-32": ("a: 1\n".encode("utf-32"), 1),
}


@pytest.mark.parametrize("form", REFUSED)
def test_what_would_be_garbled_is_refused_with_its_line(tmp_path, form):
    data, line = REFUSED[form]
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(InvalidError, match=rf"a\.yml:{line}: this is not \S+ text"):
        read_file(tmp_path / "a", "a.yml")


def test_a_declared_encoding_is_never_replaced_by_a_guess():
    assert find_encoding(BytesIO("a\n".encode("utf-32")), "UTF32") == "utf-32"
    with pytest.raises(NotTextError, match="not utf-8"):
        find_encoding(BytesIO("a\né\n".encode("cp1252")), "utf8")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_large_file_is_not_held_in_memory(encoding):
    line = ("café," + "x" * 1000 + "\n").encode(encoding)
    find_encoding(BytesIO(line))  # The import is not what is measured.
    stream = BytesIO(line * 10_000)
    tracemalloc.start()
    try:
        assert find_encoding(stream) == encoding
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()
