"""A name in a legacy encoding is read as it was written, or the user is told why it may not be."""

import gzip

import pytest

LOCALES = [
    ("cp1251", "рост", ("болен", "здоров")),
    ("cp1250", "waga", ("chory", "żółć")),
    ("cp1252", "Größe", ("no", "sí")),
    ("cp932", "x", ("女", "男")),
    ("shift_jis", "身長", ("いいえ", "はい")),
    ("gbk", "身高", ("否", "是")),
    ("big5", "身高", ("否", "是")),
    ("cp949", "키", ("남", "여")),
]


def table(name, classes, n_rows=200):
    rows = (f"{i}.25,{i % 7}.125,{classes[i % 2]}\r\n" for i in range(n_rows))
    return f"{name},z,label\r\n" + "".join(rows)


@pytest.mark.parametrize("n_rows", [4, 200])
@pytest.mark.parametrize(("encoding", "name", "classes"), LOCALES)
def test_a_guess_is_owned_up_to_and_the_option_settles_it(read, encoding, name, classes, n_rows):
    content = table(name, classes, n_rows).encode(encoding)
    [warning] = read(content).warnings
    assert "data.csv is not UTF-8" in warning
    assert "--encoding" in warning
    dataset = read(content, encoding=encoding)
    assert (dataset.feature_names[0], dataset.classes, dataset.warnings) == (name, classes, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("given", [None, "cp1251"])
def test_unicode_is_no_guess(read, encoding, given):
    dataset = read(table("рост", ("да", "нет")).encode(encoding), encoding=given)
    assert (dataset.classes, dataset.warnings) == (("да", "нет"), ())


def test_an_accent_in_a_comment_is_no_cause_for_doubt(read):
    assert read(("# März\n" + table("x", "ab")).encode("cp1252")).warnings == ()


@pytest.mark.parametrize("option", [{"positive": "да"}, {"drop": ("рост",)}])
def test_a_name_that_is_not_found_is_blamed_on_the_encoding(refusal, option):
    assert "--encoding" in refusal(table("рост", ("да", "нет")).encode("cp1251"), **option)


def test_an_unknown_encoding(refusal):
    assert "--encoding does not know 'russian'" in refusal(table("x", "ab"), encoding="russian")


@pytest.mark.parametrize("start", [b"", b"RDX3\n"], ids=["rds", "RData"])
def test_a_file_of_r_is_not_blamed_on_the_encoding(refusal, start):
    assert "write.csv" in refusal(gzip.compress(start + b"X\n\0\0\0\3\0\4\3\1"))
