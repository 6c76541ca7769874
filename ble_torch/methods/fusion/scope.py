"""Widens a task's vocabularies to the phrases and the rare terms that a query needs."""

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from ble_torch.core.task import Task
from ble_torch.core.vocab import Vocab
from ble_torch.terminology.lookup import occurring
from ble_torch.terminology.parts import Splitter
from ble_torch.terminology.phrases import MOST_WORDS, find_phrases
from ble_torch.text.analyser import unaccented

LOOK_ALIKES = 3  # rare target words that are tried for a rare source word
LIKENESS = 0.6  # the edit similarity that they need


def widened(task: Task, keys: list[str]) -> Task:
    """`words` gains the rare source words that were asked for, and the rare target words that may
    translate them. `vocabs` has those, then phrases, then whatever else the dictionary gives for
    the keys and the target text has."""
    asked = occurring(task.text(0), (key for key in keys if key not in task.words[0]), task.device)
    splitter = Splitter(task.corpora[0], task.corpora[0].vocab)
    members = {key: splitter.words(key) for key in asked.terms if " " in key}
    phrases = [key for key, words in members.items() if 1 <= len(words) <= MOST_WORDS]
    # What has no words to translate one by one, such as a code or an idiom, is ranked as a word.
    wanted = [key for key in asked.terms if not members.get(key)]
    wanted += [word for key in phrases for word in members[key] if word not in task.words[0]]
    if wanted:
        rare = occurring(task.text(0), wanted, task.device)
        answers = [key for key in _translations(task, rare.terms) if " " not in key]
        answers += rare.terms + _look_alikes(rare, task.corpora[1].vocab, len(task.words[1]))
        found = rare, occurring(task.text(1), answers, task.device)
        task = task.but(words=tuple(map(Vocab.followed_by, task.words, found)))
    targets = task.words[1].followed_by(find_phrases(task, 1).vocab)
    listed = (key for key in _translations(task, keys) if key not in targets)
    sources = Vocab(phrases, asked.counts_of(phrases), phrases)
    return task.but(
        vocabs=(
            task.words[0].followed_by(sources),
            targets.followed_by(occurring(task.text(1), listed, task.device)),
        )
    )


def _translations(task: Task, keys: list[str]) -> list[str]:
    sources = set(keys)
    return [target for source, target in task.seeds.keys if source in sources]


def _look_alikes(sources: Vocab, targets: Vocab, first_rare: int) -> list[str]:
    rare = targets.terms[first_rare:]
    plain, scorer = list(map(unaccented, rare)), Levenshtein.normalized_similarity
    return [
        rare[place]
        for source in map(unaccented, sources.terms)
        for _, _, place in process.extract(
            source, plain, scorer=scorer, limit=LOOK_ALIKES, score_cutoff=LIKENESS
        )
    ]
