import lzma
import random
from pathlib import Path

import pytest

import ble_torch as ble
from ble_torch.core import shards
from ble_torch.text import foreign
from tests.helpers import counts, data, from_text

PROSE = {
    "fr": "Les pales du rotor transforment la force du vent en un mouvement de rotation, que le "
    "multiplicateur transmet ensuite à la génératrice placée dans la nacelle.",
    "en": "The blades of the rotor turn the force of the wind into a rotation, which the gearbox "
    "then passes on to the generator that is housed at the top of the tower.",
    "es": "Las palas del rotor convierten la fuerza del viento en un movimiento de giro, que la "
    "multiplicadora transmite después al generador situado en lo alto de la torre.",
    "pt": "As pás do rotor transformam a força do vento em um movimento de rotação, que a caixa "
    "de engrenagens transmite depois ao gerador que não fica longe do topo da torre.",
    "hr": "Lopatice rotora pretvaraju snagu vjetra u vrtnju, koju prijenosnik zatim predaje "
    "generatoru koji je smješten na vrhu tornja, gdje vjetar uvijek puše najjače.",
    "fi": "Roottorin lavat muuttavat tuulen voiman pyöriväksi liikkeeksi, jonka vaihteisto "
    "välittää sen jälkeen tornin huipulla olevalle generaattorille.",
    "uk": "Лопаті ротора перетворюють силу вітру на обертальний рух, який редуктор потім передає "
    "генератору, що розташований на вершині вежі.",
    "ja": "ローターの羽根は風の力を回転運動に変え、"
    "増速機がそれをタワーの上にある発電機に伝えます。",
    "zh": "转子的叶片把风的力量变成旋转运动，然后由齿轮箱把这种运动传给安装在塔顶的发电机。",
}


def kept_lines(corpus):
    return [line for line in corpus.parts[0].text_file.read_text("utf-8").split("\n") if line]


@pytest.mark.parametrize("pair", "fr-en en-fr es-pt fi-en uk-en ja-zh zh-ja zh-en fra-es".split())
def test_paragraphs_in_another_language_are_left_out_and_counted(pair, caplog):
    lang, other = pair.split("-")
    own = PROSE[lang[:2]]
    clean = from_text(f"{own}\n{own}\n\n" * 20, lang)
    mixed = from_text(f"{own}\n{PROSE[other]}\n{own}\n\n" * 20, lang)
    assert mixed.fingerprint == clean.fingerprint  # the tokens, their units and the text
    assert mixed.report()[1] == "60 paragraphs read = 40 kept + 20 in another language"
    assert f"({other})" in caplog.text and "of the text is left out" in caplog.text
    read = int(mixed.report()[2].split()[0].replace(",", ""))
    forms = (clean.analyser.forms(text.replace("。", "")) for text in (own, own, PROSE[other]))
    assert read == 20 * sum(map(len, forms))


def test_a_short_line_goes_only_if_its_words_are_those_of_foreign_paragraphs():
    short = "The gearbox is at the top of the tower."
    assert kept_lines(from_text(f"{PROSE['fr']}\n{short}\n")) == [PROSE["fr"], short]
    lines = [short, *[PROSE["fr"]] * 4, PROSE["en"]]
    assert kept_lines(ble.Corpus.build(lines, "fr")) == [PROSE["fr"]] * 4


@pytest.mark.parametrize(
    ("lang", "line"),
    [
        ("fr", "Smart grid"),
        ("fr", "Acceptation ou rejet des modifications"),
        ("fr", "Pitch | 12,5 | 13,0 | yaw | 7 % | rpm"),
        ("fr", "Le data center utilise un load balancer open source pour le cloud computing."),
        ("fr", "Voir https://example.org/the/blades/of/the/rotor/turn/the/force/of/the/wind/into/"
         "a/rotation/which/the/gearbox/then/passes/on"),
        ("fr", f"{PROSE['fr']} {PROSE['en']}"),
        ("ja", "風力発電機技術基準適合性確認"),
        ("zh", "載入外掛時顯示葉片的詳細訊息，無法分配發電機所需的記憶體，是否要自動開啟資料夾"),
    ],
)  # fmt: skip
def test_what_may_be_in_the_language_is_kept(lang, line):
    lines = [*[PROSE[lang]] * 4, PROSE["en"], line]
    assert kept_lines(ble.Corpus.build(lines, lang)) == [*[PROSE[lang]] * 4, line]


@pytest.mark.parametrize(
    ("given", "actual", "message"),
    [
        ("es", "fr", r"Spanish \(es\), but is in French \(fr\)"),
        ("es", "pt", r"Spanish \(es\), but is in Portuguese \(pt\)"),
        ("ja", "zh", r"Japanese \(ja\), but is in Chinese \(zh\)"),
    ],
)
def test_a_wrong_language_is_an_error_that_leaves_nothing(given, actual, message):
    with pytest.raises(ble.InputError, match=rf"text\.txt: was given as {message}"):
        from_text(f"{PROSE[actual]}\n" * 20 + PROSE[given], given, path="out")
    assert [path.name for path in Path().iterdir()] == ["text.txt"]


def test_a_language_is_not_refused_for_passing_as_its_relative():
    assert len(kept_lines(from_text(f"{PROSE['hr']}\n" * 5, "bs"))) == 5


def test_one_file_on_both_sides(cli):
    Path("a.txt").write_text(f"{PROSE['fr']}\n" * 5, "utf-8")
    assert "but is in French" in cli("extract a.txt a.txt --langs fr en -q", status=2).err


def test_a_crawl_may_be_mostly_in_other_languages():
    rows = [f'{{"text": "{PROSE[lang]}"}}\n' for lang in ["en"] * 19 + ["fr"]]
    assert kept_lines(from_text("".join(rows), name="a.jsonl")) == [PROSE["fr"]]


@pytest.mark.parametrize("options", [{"lang": "und"}, {"lang": "gsw"}, {"pretokenized": True}])
def test_text_that_cannot_be_checked_is_kept(options):
    lines = list(PROSE.values())
    assert kept_lines(ble.Corpus.build(lines, **{"lang": "fr"} | options)) == lines


def test_familiar_paragraphs_are_not_shown_to_the_detector(monkeypatch):
    calls, identify = [], foreign.identify
    monkeypatch.setattr(foreign, "identify", lambda *args: calls.append(args) or identify(*args))
    monkeypatch.setattr(foreign, "BATCH", 200)
    monkeypatch.setattr(shards, "BLOCK", 10_000)
    corpus = ble.Corpus.build([PROSE["fr"]] * 500 + [PROSE["en"]], "fr")
    assert len(calls) < 20 and "gearbox" not in counts(corpus)


@pytest.mark.parametrize(
    ("lang", "own", "other", "most_missed"),
    [
        ("fr", "wind-energy/fr", "wind-energy/en", 0.02),
        ("fr", "software/fr", "software/en", 0.03),
        ("en", "software/en", "software/fr", 0.04),
        ("de", "languages/de/de", "languages/en", 0.1),
    ],
)
def test_real_text_with_a_third_in_another_language(lang, own, other, most_missed):
    def size(lines):
        return sum(map(len, lines))

    own, other = (
        lzma.decompress(data(f"{name}.txt.xz").read_bytes()).decode().split("\n")
        for name in (own, other)
    )
    other = sorted(set(other[: len(other) * size(own) // size(other) // 2]) - set(own))
    mixed = random.Random(0).sample(own + other, len(own) + len(other))
    kept = set(kept_lines(ble.Corpus.build(mixed, lang)))
    assert size(set(own) - kept - {""}) < 0.002 * size(own)
    assert size(kept.intersection(other)) < most_missed * size(other)


def test_short_lines_of_cognates_are_not_taken_for_english(caplog):
    corpus = ble.Corpus.build(["Une question importante sur la densité de l'air chaud."] * 50, "fr")
    assert corpus.size == 250 and "English" not in caplog.text
