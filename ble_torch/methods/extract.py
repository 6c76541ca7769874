"""From a task to a ranking."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ble_torch.core.ranking import Candidate, Ranking
from ble_torch.core.task import Task
from ble_torch.core.text import Example
from ble_torch.messages import InputError, log
from ble_torch.methods.base import NONE, Method, Scorer, best
from ble_torch.methods.evidence import shared_contexts
from ble_torch.methods.fusion import Fusion
from ble_torch.methods.fusion.model import Model
from ble_torch.methods.fusion.ranker import listed
from ble_torch.methods.fusion.words import EXPLAINED, training_words
from ble_torch.methods.presets import parse_method
from ble_torch.ops.runtime import plain_torch
from ble_torch.terminology.choice import StopList, choose, excluded_identities
from ble_torch.terminology.lookup import citation_forms, usual_variants
from ble_torch.terminology.occurrences import examples
from ble_torch.terminology.phrases import MOST_WORDS

ESTIMATE_WORDS = 300
CITED = 10  # candidates of each term that are put in their citation form


@plain_torch()
def extract(
    task: Task,
    terms: Iterable[str] | None = None,
    method: str | Method = "fusion",
    top: int | None = None,
    *,
    hold_out: bool = False,
    max_terms: int = 1000,
    exclude: StopList = (),
    explain: bool = True,
) -> Ranking:
    """Rank translations for `terms`, or else for the `max_terms` best of the source text.

    `exclude` is a stop list: terms, or a file of them, that are left out.
    `top` is 200 for named terms and 10 for chosen ones. `hold_out` first removes the terms from
    the dictionary, as an evaluation must. `explain` adds examples, shared contexts, each signal's
    share and an estimate of accuracy.
    """
    name = method if isinstance(method, str) else repr(method)
    method = parse_method(method) if isinstance(method, str) else method
    top = (10 if terms is None else 200) if top is None else top
    if min(top, max_terms) < 1:
        raise InputError("top and max_terms must be at least 1")
    excluded = excluded_identities(exclude, task.corpora[0])
    if terms is None:
        words = None if isinstance(method, Fusion) else task.vocabs[0].index
        chosen = choose(task.text(0), max_terms, task.device, excluded, words=words)
        keys = {entry.term: key for key, entry in chosen.items()}
    else:
        identity = task.corpora[0].analyser.identity
        keys = {term: task.key(term) for term in ([terms] if isinstance(terms, str) else terms)}
        keys = {term: key for term, key in keys.items() if identity(key) not in excluded}
    task = task.without(keys) if hold_out else task
    if isinstance(method, Fusion):
        usual = usual_variants(task.text(0), keys.values(), task.device)
        keys = {term: usual[key] for term, key in keys.items()}
    about: dict[str, Any] = {"method": name, "coverage": round(task.coverage, 1)}
    if explain:
        log.info(f"the dictionary covers {about['coverage']}% of the source text")

    scoped = method.scope(task, list(keys.values()))
    sources, targets = scoped.vocabs
    scorer = method.fit(scoped)
    ids = np.unique(sources.ids(keys.values()))
    ids = ids[ids >= 0]
    scores, columns = best(scorer, task.tensor(ids), len(targets), top)
    sure = isinstance(scorer, Model) and scorer.calibrated
    cited = {}
    if isinstance(method, Fusion):
        firsts = columns[:, :CITED].unique().tolist()
        cited = citation_forms(task.text(1), (targets.terms[t] for t in firsts), task.device)
    found: dict[int, list[Candidate]] = {}
    for source, values, row in zip(ids.tolist(), scores.tolist(), columns.tolist()):
        found[source] = [
            Candidate(cited.get(targets.terms[t], targets.forms[t]), s, s if sure else None)
            for s, t in zip(values, row)
            if s > NONE
        ]
    shown: dict[str, Example] = {}
    if explain:
        _explain(
            task, scoped, scorer, found, dict(zip(ids.tolist(), columns[:, :EXPLAINED].tolist()))
        )
        sentences = _examples(task, 0, keys.values())
        shown = {term: sentences[key] for term, key in keys.items() if sentences[key].sentence}
        about |= _estimate(task, method, scorer)
    candidates = {term: found.get(sources.index.get(key, -1), []) for term, key in keys.items()}
    reasons = {
        term: _reason(scoped, keys[term], method) for term, row in candidates.items() if not row
    }
    given = task.seeds.given_sources
    return Ranking(
        candidates,
        analysers=(task.corpora[0].analyser, task.corpora[1].analyser),
        reasons=reasons,
        examples={term: example.sentence for term, example in shown.items()},
        documents={term: x.document for term, x in shown.items() if x.document},
        about=about,
        in_dictionary=frozenset(term for term, key in keys.items() if key in given),
    )


def _examples(task: Task, side: int, keys: Iterable[str]) -> dict[str, Example]:
    distinct = list(dict.fromkeys(keys))
    return dict(zip(distinct, examples(task.text(side), distinct, task.device)))


def _explain(
    own: Task,
    task: Task,
    scorer: Scorer,
    found: dict[int, list[Candidate]],
    firsts: dict[int, list[int]],
) -> None:
    """`task` is the method's scope. Examples come from the `own` corpus, whatever else it read."""
    places = [
        (source, place)
        for source, row in found.items()
        for place in range(min(EXPLAINED, len(row)))
    ]
    pairs = [(source, firsts[source][place]) for source, place in places]
    ids = task.tensor(np.array(list(found), np.int64))
    shares = scorer.shares(ids) if isinstance(scorer, Model) else {}
    targets = task.vocabs[1].terms
    sentences = _examples(own, 1, (targets[target] for _, target in pairs))
    for (source, place), pair, contexts in zip(places, pairs, shared_contexts(task, pairs)):
        extras: dict[str, Any] = {
            "shares": shares.get(pair),
            "contexts": contexts,
            "example": sentences[targets[pair[1]]].sentence,
            "document": sentences[targets[pair[1]]].document,
        }
        found[source][place] = found[source][place]._replace(**extras)


def _estimate(task: Task, method: Method, scorer: Scorer) -> dict[str, Any]:
    """How well the method finds the dictionary's own translations of domain words, without them."""
    if isinstance(scorer, Model):
        (words, ranked), scoped = scorer.held_out, task
        words, ranked = words[: 3 * ESTIMATE_WORDS], ranked[: 3 * ESTIMATE_WORDS]
    else:
        asked = [
            task.vocabs[0].terms[i] for i in training_words(task)[: 3 * ESTIMATE_WORDS : 3].tolist()
        ]
        if task.seeds.scarce or not asked:
            return {}
        scoped = method.scope(task.without(asked), asked)
        words = task.tensor(scoped.vocabs[0].ids(asked))
        ranked = best(method.fit(scoped), words, len(scoped.vocabs[1]), 200)[1].to(task.device)
    if not len(words):
        return {}
    hits = listed(task.pairs(*scoped.vocabs), words, ranked).float()
    first, mean = (100 * float(x.mean()) for x in (hits[:, 0], hits.amax(1) / (1 + hits.argmax(1))))
    log.info(
        f"estimated accuracy, from {len(words)} held-out dictionary words: "
        f"P@1 {first:.0f}%, MAP {mean:.0f}"
    )
    return {
        "estimated_p@1": round(first, 1),
        "estimated_map": round(mean, 1),
        "held_out": len(words),
    }


def _reason(task: Task, key: str, method: Method) -> str:
    if key in task.vocabs[0]:
        return "has no context that the dictionary or the vectors reach"
    if isinstance(method, Fusion):
        words = sum(word in task.corpora[0].vocab for word in key.split(" "))
        too_long = words > MOST_WORDS
        return (
            f"has over {MOST_WORDS} content words" if too_long else "absent from the source corpus"
        )
    if " " in key:
        return "only fusion translates multi-word terms"
    if count := int(task.corpora[0].vocab.counts_of([key])[0]):
        return f"too rare: seen {count} times, and --min-count is {task.min_count}"
    return "absent from the source corpus"
