"""Training on the chats beside it: about a quarter of an hour on one core."""

import functools
import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

import longwatch.engine._wording.words as w
from longwatch.engine._wording.completer.network import BREAK, WEIGHTS, Completer, joined, matches
from longwatch.engine._wording.spelling import respelt
from longwatch.engine._wording.tagger.fitting import features_with_gaps, fit
from longwatch.engine._wording.tagger.labels import QUESTIONS, tokens_of
from longwatch.engine._wording.tagger.network import load, load_network
from longwatch.engine._wording.tagger.training import examples_of

FOLDER = Path(__file__).parent
EPOCHS = 24
USUAL = 5  # times that the chats add or drop a word, for the network to be let do so
RARE, NEIGHBOURS, SWAPPED = 150, 40, 0.3  # a word that is used less is swapped for a like one, this often
QUESTIONS_AN_EPOCH = 3000

Words = tuple[str, ...]


class Turn(NamedTuple):
    before: Words
    typed: Words
    whole: Words  # empty if `typed` is

    @property
    def tokens(self) -> Words:
        return *self.before, BREAK, *self.typed


def read_turns(path: Path) -> Iterator[Turn]:
    before: Words = ()
    for line in path.read_text("utf-8").splitlines():
        typed, _, whole = (tuple(tokens_of(respelt(each))) for each in line.partition("=>"))
        if typed:
            yield Turn(before, typed, whole if whole != typed else ())
        before = whole or typed


def write_weights() -> None:
    torch.manual_seed(0)
    turns = [turn for path in sorted(FOLDER.glob("chats/*.txt")) for turn in read_turns(path)]
    save(train(turns, EPOCHS), WEIGHTS)
    kept, written = shares_right(load(WEIGHTS, Completer), list(read_turns(FOLDER / "held_out.txt")))
    print(
        f"Held out: {kept:.1%} of the whole lines are kept, and {written:.1%} of the rest written to the word"
    )


def save(network: Completer, path: Path) -> None:
    network.save(path, added=" ".join(network.added), dropped=" ".join(network.dropped))


def train(turns: Sequence[Turn], epochs: int) -> Completer:
    """It starts from what the question tagger knows of sentences."""
    added = [BREAK, *_usual(set(each.whole).difference(each.tokens) for each in turns)]
    dropped = _usual(set(each.typed).difference(each.whole) for each in turns if each.whole)
    taught = load_network(QUESTIONS)
    network = Completer(taught.words, added, dropped)
    network.start_from(taught)
    possible = [each for each in turns if set(each.whole) <= {*added, *each.tokens}]
    questions = [each.parse.tokens for each in examples_of(QUESTIONS) if _is_whole(each.parse.tokens)]
    return fit(
        network, functools.partial(_varied, possible, questions, _alike(network, turns)), _loss, epochs
    )


def shares_right(network: Completer, turns: Sequence[Turn]) -> tuple[float, float]:
    """Of the whole lines, and of the fragments."""
    right = defaultdict(list)
    for each in turns:
        completion = network.write(each.tokens)
        right[bool(each.whole)].append(
            (completion.text if completion else joined(each.typed)) == joined(each.whole or each.typed)
        )
    return sum(right[False]) / len(right[False]), sum(right[True]) / len(right[True])


def _usual(word_sets: Iterable[set[str]]) -> list[str]:
    return sorted(word for word, times in Counter(itertools.chain(*word_sets)).items() if times >= USUAL)


def _is_whole(question: Words) -> bool:
    is_a_sentence = question[0] in w.AUXILIARIES | w.QUESTION_WORDS and w.AUXILIARIES.intersection(question)
    return bool(is_a_sentence) and "," not in question and len(question) > 4


def _alike(network: Completer, turns: Sequence[Turn]) -> dict[str, list[str]]:
    """For each rare word, the nearest in meaning with the same ending. A person's word decides a pronoun."""
    uses = Counter(word for each in turns for word in each.typed)
    rare = [word for word, times in uses.items() if times < RARE and word.isalpha() and len(word) > 2]
    rare = [
        word for word in rare if word not in {*network.added, *w.PEOPLE, *w.ROLES, *w.PREPOSITIONS, *w.TIMES}
    ]
    alike: dict[str, list[str]] = {}
    for ending in ("ing", "ed", "s", ""):
        own = [word for word in rare if word.endswith(ending) and word not in alike]
        meanings = nn.functional.normalize(
            network.meanings[[network.features(word)[0] for word in own]].float()
        )
        nearest = (meanings @ meanings.T).topk(min(NEIGHBOURS, len(own))).indices.tolist()
        alike |= {word: [own[at] for at in near] for word, near in zip(own, nearest, strict=True)}
    return alike


def _varied(
    turns: Sequence[Turn], questions: Sequence[Words], alike: dict[str, list[str]], rng: random.Random
) -> Iterator[Turn]:
    """With other nouns and verbs, so that it learns to copy them, and with whole questions to leave alone."""
    for turn in turns:
        swaps = {
            word: rng.choice(alike[word]) for word in turn.tokens if word in alike and rng.random() < SWAPPED
        }
        yield Turn(*(tuple(swaps.get(word, word) for word in line) for line in turn))
    for question in rng.sample(questions, min(QUESTIONS_AN_EPOCH, len(turns))):
        yield Turn(rng.choice(turns).before, question, ())


def _loss(network: Completer, batch: list[Turn]) -> Tensor:
    odds, states, gist = network(features_with_gaps(network, batch), [each.tokens for each in batch])
    is_fragment = torch.tensor([bool(each.whole) for each in batch])
    loss = nn.functional.binary_cross_entropy_with_logits(odds, is_fragment.float(), reduction="sum")
    if not (fragments := [each for each in batch if each.whole]):
        return loss
    length = max(len(each.whole) for each in fragments)
    lines = [(*each.whole, BREAK, *[""] * (length - len(each.whole))) for each in fragments]
    sources = [each.tokens for each in fragments]
    scores = network.next_words(
        states[is_fragment], gist[is_fragment], sources, [each[:-1] for each in lines]
    )
    is_wanted = matches(lines, [(*network.added, *each) for each in sources])
    return loss - scores.masked_fill(~is_wanted, -1e4).logsumexp(2)[is_wanted.any(2)].sum()
