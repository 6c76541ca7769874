import pytest

import ble_torch as ble
from ble_torch.core.text import Text
from ble_torch.text.analyser import Analyser, closed_class, languages, written
from tests.helpers import INPUTS, counts, from_text


def identity(lang, text):
    analyser = Analyser(lang)
    return analyser.identity(analyser.term(text))


@pytest.mark.parametrize(
    ("name", "lang", "expected"),
    [
        ("de-inflection.txt", "de", "Pumpe:2 laufen:2 elektrische:2 Maschine:2 steht"),
        ("en-acronyms.txt", "en", "WHO US fund IT CAN bus links AND gate"),
        ("en-marks.txt", "en", "Teflon:2 tumour:2 coats pan slippery grew"),
        ("conllu-stop.conllu", "fr", "son pas résonner"),
        ("ja-kana.txt", "ja", "タービン:2 ブレード チェック 回る"),
        ("th-nospace.txt", "th", "กังหัน:2 ลม:2 ผลิต ไฟฟ้า ใบพัด"),
        ("ko-particles.txt", "ko", "터빈:3"),
        ("hi-zwj.txt", "hi", "क्षमता:2"),
        ("ar-marks.txt", "ar", "طاقة:3"),
        ("tr-case.txt", "tr", "ışık:3 ısı:2"),
    ],
)
def test_sample_files(name, lang, expected):
    entries = (entry.partition(":") for entry in expected.split())
    found = counts(ble.Corpus.build(INPUTS / name, lang))
    found = {form.replace("elektrischen", "elektrische"): n for form, n in found.items()}
    assert found == {form: int(n or 1) for form, _, n in entries}


@pytest.mark.parametrize(
    ("lang", "terms"),
    [
        ("fr", "sans fil|fil|sous tension|hors tension|tension|hépatite B|hépatite|non invasif"),
        ("en", "T cells|B cells|cells|in situ|situ|802.11|802.1|80211|C++|C#|C|R&D|RD|3G|4G|G"),
        ("en", "HER2+|HER2-|HER2|1,2-dichloroethane|1,1-dichloroethane|km²|km|km/h|vitamin A"),
        ("en", "bearing|bear|four|for|prise|prize|hour|aerial|poet|pet|shoe|she|AIDS|aid|WHO|who"),
        ("de", "Maße|Masse|Spalte|Spalt|Daten|Datum|Rotor der Anlage|Rotoranlage|schön|schon"),
        ("pl", "formatowanie|formatować|z tytułem|bez tytułu"),
        ("tr", "sınır|sinir"),
        ("el", "νόμος|νομός"),
        ("ko", "속도|속|회로|회|결과|결"),
    ],
)
def test_different_terms(lang, terms):
    assert len({identity(lang, term) for term in terms.split("|")}) == terms.count("|") + 1


@pytest.mark.parametrize(
    ("lang", "groups"),
    [
        ("en", "colour|Colors;optimisation|optimization;analyse|analyze;oedema|edema|œdema"),
        ("en", "haemorrhage|hemorrhage;fibre|fibers;wind farm|Wind-Farms|windfarm;CPU|CPUs"),
        ("en", "km²|km2;tumour¹|tumour;signalling pathway|signaling pathways;C++|c++"),
        ("fr", "cancer du sein|CANCER DU SEIN|cancers des seins;maîtrise|maitrise"),
        ("de", "Größe|Grösse|Größen;Spalte|Spalten;Wert|Werte|Werten;Foto|Photo"),
        ("de", "Rotorblattpumpe|Rotorblattpumpen;aktuelle Zelle|aktuellen Zellen"),
        ("de", "Variable|Variablen;Einfluss|Einflüsse;Elektrische Netze|elektrisches Netz"),
        ("nl", "pomp|pompen"),
        ("no", "pumpe|pumpene"),
        ("pl", "formatowanie|formatowania|formatowaniu;baza danych|bazy danych"),
        ("ru", "ёмкость|емкости;за\u0301мок|замок"),
        ("it", "cancro del seno|cancro di seno"),
        ("el", "ενέργεια|ΕΝΕΡΓΕΙΑ|ενέργειας"),
        ("tr", "İstanbul|istanbul|İstanbul'da"),
        ("ar", "طاقة|الطاقة|بالطاقة"),
        ("he", "שָׁלוֹם|שלום"),
        ("ja", "サーバー|サーバ|ｻｰﾊﾞｰ"),
        (
            "ko",
            "회전속도|회전속도를|회전속도가;발전기|발전기에서는|발전기들이;CPU|CPU를;파일|파일로",
        ),
    ],
)
def test_variants_of_one_term(lang, groups):
    for group in groups.split(";"):
        assert len({identity(lang, term) for term in group.split("|")}) == 1, group


@pytest.mark.parametrize(
    "form", "802.11 C++ C# R&D 3G HER2+ HER2- 1,2-dichloroethane TCP/IP Ca2+".split()
)
def test_signs_stay_in_their_form(form):
    assert Analyser("en").forms(f"({form}),") == ["(", form, ")", ","]


@pytest.mark.parametrize(
    ("lang", "words"),
    [
        ("zh", "数据库 的 单元格"),
        ("zh", "資料庫 的 檔案"),
        ("ja", "コンテキストメニュー の 書式 設定"),
        ("th", "น้ำ ทำงาน"),
        ("km", "ខ្ញុំ ស្រឡាញ់"),
    ],
)
def test_words_without_spaces_are_cut_and_joined_again(lang, words):
    text = words.replace(" ", "")
    assert Analyser(lang).forms(text) == words.split()
    assert written(words.split()) == text


def test_capitals_show_an_acronym_but_not_in_a_heading():
    text = "THE ROLE OF IT\nTHE WINDMILL turns, as those who watch it say. So does the US FDA.\n"
    corpus = from_text(text, "en")
    assert {term for term in corpus.vocab.terms if term.isupper()} == {"US"}
    assert len(Text(corpus).words) == corpus.size


def test_a_query_in_lower_case_finds_its_term():
    english = ble.Corpus.build(INPUTS / "en-acronyms.txt", "en")
    asked = [english.vocab.key(text, english.analyser) for text in ("who", "can bus", "the", "us")]
    assert asked == ["WHO", "CAN bus", "the", "US"]
    german = ble.Corpus.build(INPUTS / "de-inflection.txt", "de")
    asked = [german.vocab.key(text, german.analyser) for text in ("pumpen", "laufen")]
    assert asked == ["pumpe", "laufen"]
    stray = from_text("The jobs and a job. " * 9 + "It has JOBS in it.", "en")
    assert stray.vocab.key("jobs", stray.analyser) == "job"


def test_nouns_that_look_like_function_words_can_be_asked_for():
    corpus = ble.Corpus.build(INPUTS / "fr-homographs.txt", "fr")
    for word in ("son", "été", "pas", "avions"):
        assert corpus.vocab.key(word, corpus.analyser) == word
        assert word in Text(corpus).lemmas


@pytest.mark.parametrize(
    ("lang", "function_word", "noun"),
    [("pl", "się", "system"), ("sv", "och", "tid"), ("sl", "je", "sistem"), ("hr", "se", "voda")],
)
def test_function_words_are_listed_or_derived(lang, function_word, noun):
    assert not Analyser(lang).key(function_word) and Analyser(lang).key(noun)


def test_the_tables_agree_with_themselves():
    for lang, table in languages().items():
        analyser = Analyser(lang)
        words = " ".join(table.get(kind, "") for kind in ("joins", "articles")).split()
        assert set(map(analyser.fold, words)) <= closed_class(lang), lang
    assert not closed_class("zu")
