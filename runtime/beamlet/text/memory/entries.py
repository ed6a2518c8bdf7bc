"""The entries of a translation memory, and the indexes that find them."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple

import numpy as np

from beamlet.errors import InputError
from beamlet.inference import ForkSafeLock
from beamlet.io.decoding import check_texts
from beamlet.results import MemoryMatch
from beamlet.text.memory.slots import exact_key, rough_key
from beamlet.text.memory.words import bare, spelt, stems_of, words_of
from beamlet.text.segment import Segment

MAX_ENTRIES = 500_000

_ALIKE_READ = 8
_DRAWN = 4
_SHORTLISTED = 8  # by their words alone, before word order counts
_LEAST_SIMILARITY = 0.2
_POSTINGS_READ = 2000  # of one word, the latest. So common a word says little.
_SAMPLED = 48  # of the entries that hold a word, to learn what it becomes
_CACHED_WORDS = 20_000
_NO_TRANSLATIONS: dict[str, float] = {}


class Entry(NamedTuple):
    source: str | Segment
    target: str | Segment

    def match(self, similarity: float) -> MemoryMatch:
        return MemoryMatch(spelt(self.source), spelt(self.target), round(similarity, 2))


class Similar(NamedTuple):
    similarity: float
    entry: Entry
    memory: "TranslationMemory"


def best_match(similar: Iterable[Similar]) -> MemoryMatch | None:
    best = max(similar, key=lambda each: each.similarity, default=None)
    return best and best.entry.match(min(best.similarity, 0.99))  # 1 would say that it was exact


class TranslationMemory:
    def __init__(self, pairs: Iterable[tuple[str | Segment, str | Segment]] = ()) -> None:
        self.name = "the memory"
        self.fallback: TranslationMemory | None = None  # its entries count as older than these
        self.is_projects = False  # nobody asked for it, so it is used as far as the model can
        self._entries: list[Entry] = []
        self._by_key: defaultdict[str, list[int]] = defaultdict(list)
        self._by_word: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))
        self._lengths = array("i")  # in words; 0 for an entry that a later one has replaced
        self._stem_counts: Counter[str] = Counter()
        self._translations: dict[str, dict[str, float]] = {}
        self._lock = ForkSafeLock()
        self.extend(pairs)

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, source: str, translation: str) -> None:
        """It counts from the next call, and replaces an earlier translation of the same text."""
        if not all(text.strip() for text in check_texts([source, translation])):
            raise InputError("an entry of a memory needs a source and a translation")
        self.extend([(source, translation)])

    def extend(self, pairs: Iterable[tuple[str | Segment, str | Segment]]) -> None:
        """Pairs with an empty side are left out."""
        entries = []
        # All are read before any is indexed, so that too many are refused quickly.
        for pair in pairs if isinstance(pairs, Iterable) else [None]:
            is_pair = isinstance(pair, tuple | list) and len(pair) == 2
            if not (is_pair and all(isinstance(side, str | Segment) for side in pair)):
                raise InputError("a memory takes (source, translation) pairs of strings")
            if all(text.strip() for text in check_texts([*map(spelt, pair)])):
                entries.append(Entry(*pair))
            if len(self) + len(entries) > MAX_ENTRIES:
                raise InputError(f"a memory takes at most {MAX_ENTRIES:,} entries")
        with self._lock:
            for entry in entries:
                self._index(entry)
            self._translations = {}

    def sample(self, count: int) -> Sequence[Entry]:
        return self._entries[:: max(1, len(self) // count)]

    def exact(self, text: str | Segment) -> Iterator[Entry]:
        """Those that differ from it in placeholders and markup at most.

        The same context comes first, then the same spelling, and then the latest.
        """
        with self._lock:
            found = [self._entries[i] for i in reversed(self._by_key.get(rough_key(text), ()))]
        key = exact_key(text) if found else ""
        found = [entry for entry in found if entry.source == text or exact_key(entry.source) == key]
        found += self.fallback.exact(text) if self.fallback else ()
        context, spelling = _context(text), spelt(text).strip()

        def rank(entry: Entry) -> tuple[bool, bool]:
            shares_context = bool(context) and _context(entry.source) == context
            return not shares_context, spelt(entry.source).strip() != spelling

        return iter(sorted(found, key=rank))

    def similar(self, text: str) -> list[Similar]:
        """The few entries whose sources are most like it, best first."""
        words = words_of(text)
        matcher = SequenceMatcher(None, b=words, autojunk=False)
        found = []
        for entry in self._shortlist(words):
            matcher.set_seq1(words_of(bare(entry.source)))
            if (similarity := matcher.ratio()) >= _LEAST_SIMILARITY:
                found.append(Similar(similarity, entry, self))
        found += self.fallback.similar(text) if self.fallback else ()
        return sorted(found, key=lambda each: -each.similarity)[:_DRAWN]

    def translations_of(self, word: str) -> dict[str, float]:
        """The stems that come with a source word, each with Dice's coefficient for the two."""
        if (known := self._translations.get(word)) is not None:
            return known
        with self._lock:
            if not (postings := self._by_word.get(word)):
                return _NO_TRANSLATIONS
            sample = postings[:: -math.ceil(len(postings) / _SAMPLED)]
            together = Counter(s for i in sample for s in stems_of(bare(self._entries[i].target)))
            count, scale = len(postings), 2 * len(postings) / len(sample)
            if len(self._translations) >= _CACHED_WORDS:
                self._translations = {}
            found = {
                stem: min(1, scale * n / (count + self._stem_counts[stem]))
                for stem, n in together.items()
            }
            self._translations[word] = found
            return found

    def _index(self, entry: Entry) -> None:
        index, words = len(self._entries), set(words_of(bare(entry.source)))
        alike = self._by_key[rough_key(entry.source)]
        for earlier in alike[-_ALIKE_READ:]:
            if spelt(self._entries[earlier].source) == spelt(entry.source):
                self._lengths[earlier] = 0
        alike.append(index)
        self._entries.append(entry)
        self._lengths.append(len(words))
        for word in words:
            self._by_word[word].append(index)
        self._stem_counts.update(stems_of(bare(entry.target)))

    def _shortlist(self, words: Sequence[str]) -> list[Entry]:
        """By BM25. Only the entries that share a word are read."""
        with self._lock:
            lists = [self._by_word[word] for word in sorted({*words}) if word in self._by_word]
            if not lists:
                return []
            read = [postings[-_POSTINGS_READ:] for postings in lists]
            rarities = np.repeat(
                [math.log(1 + len(self) / len(each)) for each in lists], [*map(len, read)]
            )
            indices, places = np.unique(np.concatenate(read), return_inverse=True)
            lengths = np.frombuffer(self._lengths, np.intc)[indices]
            scores = (
                np.bincount(places, rarities) / (1 + 0.7 * lengths / len({*words})) * (lengths > 0)
            )
            best = scores.argsort(kind="stable")[: -_SHORTLISTED - 1 : -1]
            return [self._entries[index] for index in indices[best[scores[best] > 0]].tolist()]


def _context(text: str | Segment) -> str | None:
    return text.context if isinstance(text, Segment) else None
