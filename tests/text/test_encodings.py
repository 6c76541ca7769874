from pathlib import Path

import pytest

import ble_torch as ble
from ble_torch.text import files
from ble_torch.text.files import read_text
from ble_torch.text.garbled import check_decoded
from tests.helpers import INPUTS, counts, from_text

FRENCH = "L’éolienne produit de l’électricité.\nLe mât porte la génératrice.\n"
TEXTS = [
    (FRENCH, "utf-8 utf-8-sig utf-16 utf-16-le utf-32 cp1252 mac-roman"),
    ("mât,tower\npale,blade\n", "cp1252"),
    ("łopata,blade\nwieża,tower\n", "cp1250"),
    ("éolienne\twind turbine\npale\tblade\n", "cp1252 mac-roman"),
    ("Gibt den Namen für die Größe der Tabelle zurück.", "cp1252 mac-roman"),
    ("The rotor’s blades don’t turn when it is “parked”.", "cp1252 mac-roman"),
    ("Łopata wirnika obraca się, a wieża przenosi obciążenie na fundament.", "cp1250 iso8859-2"),
    ("Větrná elektrárna přeměňuje energii větru na elektřinu.", "cp1250"),
    ("Rüzgâr türbini, rüzgârın enerjisini elektriğe dönüştürür.", "cp1254"),
    ("Vėjo jėgainė paverčia vėjo energiją į elektrą.", "cp1257"),
    ("Η ανεμογεννήτρια παράγει ηλεκτρική ενέργεια από τον άνεμο.", "cp1253"),
    ("Ветрогенератор преобразует энергию ветра в электричество.", "cp1251 koi8-r cp866"),
    ("풍력 터빈은 바람의 운동 에너지를 전기 에너지로 바꾸는 장치이다.", "cp949"),
    ("風車は風の力を電気に変えます。", "cp932 euc-jp iso2022-jp"),
    ("風力發電機將風的動能轉換為電能。", "big5"),
    ("风力发电机把风的动能转换为电能。", "gb18030"),
]


def read(content):
    Path("a.txt").write_bytes(content)
    return read_text("a.txt")


@pytest.mark.parametrize(
    ("text", "encoding"), [(text, name) for text, names in TEXTS for name in names.split()]
)
def test_text_is_read_as_it_was_saved(text, encoding):
    assert read(text.encode(encoding)) == text


def test_excel_for_mac():
    assert "mât,tower\néolienne,wind turbine\n" in read_text(INPUTS / "excel-mac.csv")


@pytest.mark.parametrize(
    ("name", "lang", "word"),
    [("html-greek.html", "el", "ανεμογεννήτρια"), ("html-latin2.html", "pl", "obciążenie")],
)
def test_a_declared_charset_is_followed(name, lang, word):
    assert word in counts(ble.Corpus.build(INPUTS / name, lang))


def test_an_ascii_start_means_utf8(monkeypatch):
    monkeypatch.setattr(files, "SAMPLE", 16)
    assert read(b"pale " * 10 + FRENCH.encode()).endswith(FRENCH)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FRENCH.encode() * 50 + b"caf\xe9\n", "line 101: a character is not in UTF-8"),
        ("mât,tower\r".encode() + b"caf\xe9,coffee\r", "line 2: a character is not in UTF-8"),
        (FRENCH.encode() + FRENCH.encode("cp1252") * 2, "line 1: reads as .* mixed or unusual"),
        (FRENCH.replace("’", "'").encode("cp850") * 9, "line 1: reads as .* mixed or unusual"),
        (FRENCH.encode().decode("cp1252").encode(), "line 1: reads as 'Lâ€™Ã©olien'.*garbled"),
    ],
)
def test_garbled_text_is_refused_with_its_file_and_line(content, message):
    with pytest.raises(ble.InputError, match=rf"text\.txt, {message}"):
        from_text(content)


@pytest.mark.parametrize(
    ("text", "saved", "found"),
    [
        (FRENCH, "cp1252", "cp1251"),
        (FRENCH, "mac-roman", "cp1252"),
        ("Энергия ветра, ветрогенератор", "cp1251", "cp1252"),
    ],
)
def test_a_wrong_guess_is_caught(text, saved, found):
    with pytest.raises(ble.InputError, match="mixed or unusual"):
        check_decoded(text.encode(saved), found, "a.txt")


def test_units_and_capitals_are_not_taken_for_garbling():
    text = FRENCH + "ÉNERGIE : 5 kW/m² à 3 µm, ±2 °C, « CRÉÉ », l’État, AÇÃO, 10 m³/s, nº 4.\n"
    text *= 9
    assert read(text.encode("cp1252")) == read(text.encode()) == text
