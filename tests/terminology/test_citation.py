from collections import Counter

import pytest

import ble_torch as ble
from ble_torch.core.text import Text
from ble_torch.terminology.citation import Citations
from ble_torch.terminology.inflection import Romance

# The term's uses are in brackets.
CASES = {
    "fr": [
        ("Voici les [parcs éoliens].", "parc éolien"),
        ("Voici les [énergies renouvelables].", "énergie renouvelable"),
        ("Voici les [vitesses du vent].", "vitesse du vent"),
        ("Voici les [générateurs à aimants permanents].", "générateur à aimants permanents"),
        ("Voici les [réseaux locaux].", "réseau local"),
        ("Voici de [nouvelles pales].", "nouvelle pale"),
        ("Voici le temps. Voici les [temps de réponse]. Voici temp.", "temps de réponse"),
        ("Voici les [gaz toxiques].", "gaz toxique"),
        ("Voici les [données].", "données"),
        ("Voici les [données brutes].", "données brutes"),
        ("Voici des [lunettes].", "lunettes"),
        ("Voici des [éoliennes].", "éolienne"),
        ("Voici des machines [puissantes].", "puissant"),
        ("Voici 3 [exajoules].", "exajoule"),
        ("Ils [fournissent] du courant.", "fournir"),
        ("[Hépatite B]. Voici une hépatite.", "hépatite B"),
        ("[VITESSE DU VENT]", "vitesse du vent"),
        ("[Vitesse Du Vent]", "vitesse du vent"),
        ("Voici la [mer du Nord], au nord.", "mer du Nord"),
        ("Voici les [Nations Unies], et des nations unies.", "Nations Unies"),
        ("Voici une [IRM cérébrale].", "IRM cérébrale"),
    ],
    "en": [
        ("We build [wind turbines].", "wind turbine"),
        ("[Wind Turbines]", "wind turbine"),
        ("We measure [angles of attack].", "angle of attack"),
        ("We need [design criteria].", "design criterion"),
        ("We need [screening].", "screening"),
        ("We need [wind].", "wind"),
        ("We use [CPUs].", "CPU"),
        ("We need [bearings].", "bearing"),
        ("We need [wind data].", "wind data"),
        ("We need [safety glasses].", "safety glasses"),
        ("It [generates] power.", "generate"),
        ("We use [Weibull distributions].", "Weibull distribution"),
    ],
    "de": [
        ("Strom aus [erneuerbaren Energien].", "erneuerbare Energie"),
        ("Er steht in dem [digitalen Dokument].", "digitales Dokument"),
        ("Er sieht den [digitalen Schalter].", "digitaler Schalter"),
        ("Er sieht das Fenster mit [digitalen Fenstern].", "digitales Fenster"),
        ("Er liest die [externen Daten].", "externe Daten"),
        ("Er öffnet die [Einstellungen].", "Einstellungen"),
        ("Die Größe des [Dokuments].", "Dokument"),
        ("[Digitaler Schalter]", "digitaler Schalter"),
        ("Er [liefert] Strom.", "liefern"),
    ],
    "pl": [
        ("Okno [arkusza kalkulacyjnego].", "arkusz kalkulacyjny"),
        ("Ikona na [pasku narzędzi].", "pasek narzędzi"),
        ("Nazwa [tabeli przestawnej].", "tabela przestawna"),
        ("W [oknie dialogowym].", "okno dialogowe"),
        ("W [bieżącym stylu strony].", "bieżący styl strony"),
        ("W [sieci lokalnej].", "sieć lokalna"),
        ("Nazwa [krzywej regresji].", "krzywa regresji"),
        ("Nazwa [listy adresowej].", "lista adresowa"),
        ("Dwie [macierze znakowe].", "macierz znakowa"),
        ("[Zaznacz opcję].", "zaznaczyć opcję"),
        ("Lista [formatów liczb].", "format liczb"),
    ],
    "ru": [
        ("Текст в [ячейке].", "ячейка"),
        ("Текст в [электронной таблице].", "электронная таблица"),
        ("Кнопка на [панели инструментов].", "панель инструментов"),
        ("Кнопка в [главном окне].", "главное окно"),
        ("Список [текстовых документов].", "текстовый документ"),
    ],
    "es": [
        ("Hay [parques eólicos].", "parque eólico"),
        ("Hay [instalaciones eólicas].", "instalación eólica"),
        ("Hay [bases de datos].", "base de datos"),
    ],
    "it": [("Sono le [energie eoliche].", "energia eolica")],
    "pt": [("São as [instalações industriais].", "instalação industrial")],
    "nl": [("Er zijn [elektrische systemen].", "elektrisch systeem")],
    "sv": [("Vi har [elektriska motorer].", "elektrisk motor")],
    "cs": [("Okno [textového dokumentu].", "textový dokument")],
    "uk": [("Текст у [електронній таблиці].", "електронна таблиця")],
    "fi": [("Se on [talossa]. Se on [talossa]. Se on [talo].", "talo")],
}


def cite(lang, line):
    corpus = ble.Corpus.build([line.replace("[", "").replace("]", "")], lang)
    uses = [part.partition("]")[0] for part in line.split("[")[1:]]
    wordings = Counter(tuple(corpus.analyser.forms(use)) for use in uses)
    return Citations(Text(corpus))(wordings)


@pytest.mark.parametrize(
    ("lang", "line", "expected"), [(lang, *case) for lang in CASES for case in CASES[lang]]
)
def test_citation_forms(lang, line, expected):
    assert cite(lang, line) == expected


@pytest.mark.xfail(
    strict=True, reason="the analyser keys these wordings apart from their citation forms"
)
@pytest.mark.parametrize(
    ("lang", "line", "expected"),
    [
        ("de", "[Digitale Signatur]", "digitale Signatur"),
        ("ru", "Кнопка в [диалоговом окне].", "диалоговое окно"),
        ("it", "Sono le [turbine eoliche].", "turbina eolica"),
    ],
)
def test_citation_forms_that_the_lemmatiser_lacks(lang, line, expected):
    assert cite(lang, line) == expected


def test_an_attested_form_comes_before_a_built_one():
    line = "Les [bancs d'essais], les [bancs d'essais] et le [banc d'essai]."
    assert cite("fr", line) == "banc d'essai"


def test_a_form_that_would_be_another_term_is_not_given(monkeypatch):
    monkeypatch.setattr(Romance, "phrase", lambda self, forms: ["parc", "solaire"])
    assert cite("fr", "Voici les [parcs éoliens].") == "parcs éoliens"
