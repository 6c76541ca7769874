"""What tells a term from other runs of words, in any language and in a text of any length.

Counts are scaled to the text's length, and the company that a run keeps is measured against what is
usual in the same text. So a language without articles, or without case, is simply average there.
"""

from collections.abc import Callable, Iterable

import numpy as np
import regex
import torch
from torch import Tensor

from ble_torch.core.text import Text
from ble_torch.ops.scatter import add_at
from ble_torch.terminology.candidates import Candidates, Kind, count_scale
from ble_torch.terminology.everyday import zipf_frequencies
from ble_torch.text.analyser import closed_class, fold
from ble_torch.text.scanner import MARKS

Features = dict[str, Tensor]  # each is [entries]
REACH = 6  # forms on each side of a use that are its surroundings
ENDING = 3  # letters; words that end alike tend to be of one class
STEM = 5  # letters; words that start alike tend to be of one family
UNKNOWN, RARE, COMMONPLACE = 1.3, 2.0, 5.7  # general frequencies, on the Zipf scale
GENERAL = "general"  # in the name of each feature that needs general frequencies
_TWO_SCRIPTS = regex.compile(r"\p{Latin}\p{Greek}|\p{Greek}\p{Latin}")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}]")
_GLUE = frozenset("./\\@_=+<>^|~&%#$*")  # of addresses, code and formulas
NOUN_CAPITALS = ("de", "lb")  # languages in which a capital marks a noun, not a name


class _Sample:
    """The sampled uses of all entries, and statistics over those of each."""

    def __init__(self, text: Text, candidates: Candidates) -> None:
        self.text, self.uses, self.device = text, candidates.uses, candidates.runs.device
        self.owners, self.size = self.uses.owners, len(candidates.runs)
        self.sizes = self.total(torch.ones_like(self.owners))
        self.lemmas = self.table(text.form_lemmas)
        self.kinds = candidates.kinds[self.lemmas]
        # [REACH, U] forms, the nearest first.
        self.before = torch.stack([self.at(self.uses.starts - 1 - i) for i in range(REACH)])
        self.after = torch.stack([self.at(self.uses.stops + i) for i in range(REACH)])
        self.firsts, self.lasts = self.at(self.uses.starts), self.at(self.uses.stops - 1)
        self.is_single = (candidates.runs >= 0).sum(1) == 1
        self.is_word_use = self.is_single[self.owners]

    def table(self, values: Iterable[float]) -> Tensor:
        array = values if isinstance(values, np.ndarray) else np.array(list(values))
        return torch.from_numpy(array).to(self.device)

    def at(self, places: Tensor) -> Tensor:
        return self.table(self.text.stream.take(places.cpu().numpy(), mode="wrap"))

    def total(self, values: Tensor) -> Tensor:
        zeros = torch.zeros(self.size, device=self.device)
        return add_at(zeros, self.owners, values.float())

    def mean(self, values: Tensor) -> Tensor:
        return self.total(values) / self.sizes

    def excess(self, values: Tensor) -> Tensor:
        """How far the mean of values [U] is from that of any word, in standard deviations. One
        imagined average use keeps a rare run near zero."""
        usual = values[self.is_word_use].float()
        excess = (values.float() - usual.mean()) / (usual.std(correction=0) + 0.05)
        return self.total(excess) / (self.sizes + 1)

    def variety(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """The number of distinct values [U] in each entry, and the count of its commonest."""
        pairs, counts = (self.owners << 32 | values & 0xFFFFFFFF).unique(return_counts=True)
        owners = pairs >> 32
        most = counts.new_zeros(self.size).scatter_reduce_(0, owners, counts, "amax")
        return torch.bincount(owners, minlength=self.size), most


def featurise(text: Text, candidates: Candidates) -> Features:
    sample, runs = _Sample(text, candidates), candidates.runs
    # Boilerplate says the same thing again, so uses in the same surroundings count once.
    sides = (side * (side >= len(MARKS)).cumprod(0) for side in (sample.before, sample.after))
    surroundings = _digest(torch.cat(list(sides)))  # within the sentence
    fresh = sample.variety(surroundings)[0] / sample.sizes
    counts = candidates.uses.counts * fresh / count_scale(text)
    own = {"count": counts.log().clamp_min(-1)} | _company(sample) | _writing(sample)
    own |= _nesting(candidates, counts)

    kinds = candidates.kinds[runs]
    is_word = kinds == Kind.WORD
    lengths = is_word.sum(1)
    features = own | {f"{n} words": lengths == n for n in (1, 2, 3)}
    features |= {
        "words": lengths,
        "joins": (kinds == Kind.JOIN).sum(1),
        "codes": (kinds == Kind.CODE).sum(1),
        "opens with a word": is_word[:, 0],
        "once": counts < 1.5,
        "articles": sample.mean(sample.uses.stops - sample.uses.starts) - (runs >= 0).sum(1),
    }

    # A phrase is described by its words too, and each word is an entry of its own.
    entry_of = {key: i for i, keys in enumerate(candidates.variants) for key in keys}
    words = sample.table(entry_of.get(lemma, 0) for lemma in text.lemmas.terms)[runs]
    places = is_word.cumsum(1)
    ends = {
        name: words.gather(1, (places == place).int().argmax(1, keepdim=True))[:, 0]
        for name, place in (("first", 1), ("last", lengths[:, None]))
    }

    def over_words(name: str, values: Tensor) -> Features:
        """The least, the mean and the greatest of values [entries, LONGEST]."""
        return {
            f"least {name}": values.masked_fill(~is_word, torch.inf).amin(1),
            f"mean {name}": (values * is_word).sum(1) / lengths,
            f"greatest {name}": values.masked_fill(~is_word, -torch.inf).amax(1),
        }

    alike = _by_ending(sample, candidates, own)
    for end, entries in ends.items():
        features |= {f"{end} word: {name}": x[entries] for name, x in (own | alike).items()}
    features |= over_words("count", own["count"][words])
    features |= over_words("cohesion", (own["count"][:, None] - own["count"][words]).exp())
    features |= over_words("name", own["name"][words].float())
    features |= over_words("letters", own["letters"][words])
    features |= over_words("longer", own["longer"][words])

    families = np.unique([lemma[:STEM] for lemma in text.lemmas.terms], return_inverse=True)[1]
    kin = np.bincount(families, text.lemmas.counts)[families] - text.lemmas.counts
    features |= over_words("kin", sample.table(np.log1p(kin / count_scale(text)))[runs])

    zipf = zipf_frequencies(text)
    features["debris"] = (_debris(sample, candidates, own, zipf)[words] & is_word).any(1)
    if text.corpus.lang in NOUN_CAPITALS:
        is_lower = sample.table(map(str.islower, text.forms))
        features["no noun"] = sample.mean(is_lower[sample.lasts]) > 0.5
    if zipf is not None:
        rates = np.log10(text.lemmas.counts.clip(1) / text.lemmas.counts.sum()) + 9
        family = np.log10(np.bincount(families, 10**rates) / np.bincount(families, 10**zipf))
        keyness = (rates - zipf).clip(0, 3) * np.log1p(text.lemmas.counts / count_scale(text))
        for name, values in (
            (GENERAL, zipf),
            (f"not in {GENERAL}", zipf < UNKNOWN),
            (f"family over {GENERAL}", family[families]),
            (f"keyness over {GENERAL}", keyness),
            (f"rate over {GENERAL}", rates - zipf),
        ):
            table = sample.table(np.append(values, 0)).float()
            features |= over_words(name, table[runs])
            for end, entries in ends.items():
                features[f"{end} word: {name}"] = table[runs[entries, 0]]
        features[f"{GENERAL} chance"] = ((sample.table(zipf)[runs] - 9) * is_word).sum(1)
    return {name: values.float() for name, values in features.items()}


def _company(sample: _Sample) -> Features:
    """What stands beside an entry, and how much that varies."""
    features: Features = {}
    for side, forms in ("before", sample.before), ("after", sample.after):
        kinds = sample.kinds[forms[0]]
        features |= {f"{side}: {kind.name.lower()}": sample.excess(kinds == kind) for kind in Kind}
        for width in 1, 3:
            distinct, most = sample.variety(_digest(sample.lemmas[forms[:width]]))
            features[f"variety of {width} {side}"] = (distinct / sample.sizes).log()
        # A fragment is nearly always beside the same word. Nothing else is the same twice here.
        unique = -1 - torch.arange(len(kinds), device=kinds.device)
        _, most = sample.variety(torch.where(kinds == Kind.WORD, sample.lemmas[forms[0]], unique))
        features[f"same word {side}"] = (most - 1) / sample.sizes
    before, after = sample.kinds[sample.before[0]], sample.kinds[sample.after[0]]
    opened = (before == Kind.ARTICLE) | (before == Kind.JOIN) | (before == Kind.BREAK)
    features["alone"] = sample.excess((before != Kind.WORD) & (after != Kind.WORD))
    features["noun phrase"] = sample.excess(opened & (after != Kind.WORD) & (after != Kind.ARTICLE))
    features["set apart"] = sample.excess((before == Kind.BREAK) & (after == Kind.BREAK))
    glue = sample.table(form in _GLUE for form in sample.text.forms)
    features["glued"] = sample.mean(
        glue[sample.before[0]] | (glue[sample.after[0]] & (sample.after[1] >= len(MARKS)))
    )
    return features


def _writing(sample: _Sample) -> Features:
    """Case, inflection and spelling."""
    text, analyser = sample.text, sample.text.corpus.analyser
    lemmas = [text.lemmas.terms[lemma] for lemma in text.form_lemmas.tolist()]

    def at_ends(test: Callable[[str], float]) -> Tensor:
        table = sample.table(map(test, text.forms)).float()
        return (table[sample.firsts] + table[sample.lasts]) / 2

    inside = sample.before[0] >= len(MARKS)
    capitals = at_ends(str.istitle) * (analyser.lang not in NOUN_CAPITALS)
    uncapitalised = sample.mean(at_ends(lambda form: form == form.lower()))
    folded = list(map(fold, text.forms))
    inflected = sample.table(map(str.__ne__, folded, lemmas))
    stem_changed = sample.table(not form.startswith(x) for form, x in zip(folded, lemmas))
    letters = at_ends(len)
    return {
        "capitalised": sample.total(capitals * inside) / (sample.total(inside) + 0.5),
        "never lower case": sample.total(capitals == 0) == 0,
        "name": (uncapitalised < 0.25) * (analyser.lang not in NOUN_CAPITALS),
        "two scripts": sample.mean(at_ends(lambda form: bool(_TWO_SCRIPTS.search(form)))),
        "upper case": sample.mean(at_ends(str.isupper)),
        "mixed case": sample.mean(at_ends(lambda x: x[1:] != x[1:].lower() and not x.isupper())),
        "short": sample.mean(at_ends(lambda form: len(form) < 4 and _has_case(form))),
        "digits": sample.mean(at_ends(lambda form: any(map(str.isdigit, form)))),
        "hyphen": sample.mean(at_ends(lambda form: "-" in form)),
        "letters": sample.excess(letters.log()) * (1 + 1 / sample.sizes),
        "inflected": sample.excess(inflected[sample.firsts] | inflected[sample.lasts]),
        "stem changed": sample.excess(stem_changed[sample.firsts] | stem_changed[sample.lasts]),
    }


def _debris(
    sample: _Sample, candidates: Candidates, own: Features, zipf: np.ndarray | None
) -> Tensor:
    """Which single words look like symbols, pieces of addresses, particles or misprints."""
    lemmas, ids = sample.text.lemmas.terms, candidates.runs[:, 0]
    letters = sample.table(len(x) if _has_case(x) else np.inf for x in lemmas)[ids]
    found = (letters <= 2) | (own["two scripts"] > 0) | (own["glued"] > 0.5)
    # A segmenter leaves some particles on their words, and takes others for words.
    closed = closed_class(sample.text.corpus.lang)
    is_unspaced = sample.table(bool(_UNSPACED.match(x[-1])) for x in lemmas)[ids]
    found |= is_unspaced & sample.table(x[-1] in closed for x in lemmas)[ids]
    if zipf is None:
        return found | (own["mixed case"] > 0.5)
    general = sample.table(zipf)[ids]
    found |= is_unspaced & (general > COMMONPLACE)
    lone = (candidates.uses.counts == 1) & (own["hyphen"] == 0)
    found |= (general < RARE) & ((letters <= 4) | (own["mixed case"] > 0.5))
    return found | (general < UNKNOWN) & ((letters <= 6) | lone)


def _has_case(word: str) -> bool:
    """Scripts without case, such as Han, write whole words in a character or two."""
    return word.lower() != word.upper()


def _nesting(candidates: Candidates, counts: Tensor) -> Features:
    """How an entry stands to those that are a word longer or shorter."""
    is_word = candidates.kinds[candidates.runs] == Kind.WORD
    entry_of = {key: i for i, keys in enumerate(candidates.variants) for key in keys}
    pairs: dict[str, list[tuple[int, int]]] = {"start": [], "end": []}
    for entry, (keys, words) in enumerate(zip(candidates.variants, is_word.tolist())):
        if len(places := [i for i, word in enumerate(words) if word]) > 1:
            lemmas = keys[0].split(" ")
            for end, rest in ("start", lemmas[: places[-2] + 1]), ("end", lemmas[places[1] :]):
                if (part := entry_of.get(" ".join(rest))) is not None:
                    pairs[end].append((entry, part))
    features: Features = {}
    longer = zeros = torch.zeros_like(counts)
    for end, found in pairs.items():
        wholes, parts = torch.tensor(found, dtype=torch.int64).to(counts.device).view(-1, 2).T
        shares = (counts[wholes] / counts[parts]).clamp_max(1)
        recurring = add_at(zeros.clone(), parts, (counts[wholes] >= 1.5).float())
        longer = longer + recurring
        features |= {
            f"{end} of longer": recurring.log1p(),
            f"share as {end}": zeros.scatter_reduce(0, parts, shares, "amax"),
            f"share of its {end}": add_at(zeros.clone(), wholes, shares),
            f"count of its {end}": add_at(zeros.clone(), wholes, counts[parts]).log1p(),
        }
    return features | {"longer": longer.log1p()}


def _by_ending(sample: _Sample, candidates: Candidates, own: Features) -> Features:
    """The company of all the words that end like an entry, which stands in for its class."""
    endings = [keys[0][-ENDING:] for keys in candidates.variants]
    groups = sample.table(np.unique(endings, return_inverse=True)[1])
    weights = sample.is_single * sample.sizes.sqrt()
    totals = add_at(torch.zeros_like(weights), groups, weights) + 2
    return {
        f"ending: {name}": (add_at(torch.zeros_like(weights), groups, x * weights) / totals)[groups]
        for name, x in own.items()
        if name.startswith(("before:", "after:", "noun phrase", "inflected"))
    }


def _digest(rows: Tensor) -> Tensor:
    """One number for each column of ids."""
    digest = torch.zeros_like(rows[0], dtype=torch.int64)
    for row in rows:
        digest = (digest * 1_000_003 + row + 1) % 2_147_483_647
    return digest
