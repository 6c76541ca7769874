import pytest

from ble_torch.core.vocab import Vocab
from ble_torch.terminology.compounds import compound_parts

WORDS = """
daten bank datenbank datei rotor blatt verstellen motor rotation achse schule buch wort hilfe mittel
zon paneel skola bok ihminen oikeus tuuli voima laitos gata kök read only wind rad
对话 框 ページ スタイル
""".split()
VOCAB = Vocab.from_counts(dict.fromkeys(WORDS, 9) | {"ung": 1}, {x: x for x in [*WORDS, "ung"]})


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("datenbankdatei", "datenbank datei"),
        ("datenbank", "daten bank"),
        ("rotorblattverstellmotor", "rotor blatt verstellen motor"),
        ("rotationsachse", "rotation achse"),
        ("schulbuch", "schule buch"),
        ("wörterbuch", "wort buch"),
        ("hilfsmittel", "hilfe mittel"),
        ("windrad", "wind rad"),
        ("zonnepaneel", "zon paneel"),
        ("skolbok", "skola bok"),
        ("gatukök", "gata kök"),
        ("ihmisoikeus", "ihminen oikeus"),
        ("tuulivoimalaitos", "tuuli voima laitos"),
        ("read-only", "read only"),
        ("rotor-blattmotor", "rotor blatt motor"),
        ("对话框", "对话 框"),
        ("ページスタイル", "ページ スタイル"),
        ("windung", ""),
        ("rotorxyblatt", ""),
        ("rotor", ""),
    ],
)
def test_parts(word, parts):
    assert compound_parts(word, VOCAB) == parts.split()
