"""Where one sentence of a line ends and the next begins."""

import re
from collections.abc import Iterator

import sentencex

from beamlet.languages.conventions import writes_ordinals_with_stop
from beamlet.languages.patterns import lazy
from beamlet.text.quotations import DOUBLE_MARKS

BRACKETS = {"(": ")", "[": "]", "（": "）"}

_STOP_WITHIN = re.compile(r"[^\w\s,;:'’()-].")  # where there is none, the line is one sentence
_HIDDEN = lazy(rf"[()\[\]（）{{}}‘{DOUBLE_MARKS}]|(?<!\w)['’]|['’](?!\w)")
_OPENS_NEXT = lazy(r"(?r)(?:(?<=\s)(?:['\"”»]++|«\s?)|[„“‘「『]|[(\[（]\s?)*+")
_FIRST_LETTER = lazy(r"\w")
_WIDE_STOP = lazy(r"[。！？]++\s*+(?=\w)")  # it ends a sentence, whatever follows
_ANOTHER_STOP = lazy(r"\p{STerm}(?!\.|\w)")
_ORDINAL = lazy(r"(?r)(?<![\d.,:–-])\d\d?\.\s*")
# With no capitals to tell, a dot after a syllable or two is an abbreviation's: "डॉ. ली", "พ.ศ."
_CASELESS_ABBREVIATION = lazy(
    r"(?rV1)(?<![\p{L}\p{M}])(?:[\p{Lo}--\p{Hangul}--\p{Han}]\p{M}*){1,2}\.\s*|\p{Thai}\.\s*"
)
_QUOTED_BEFORE_CASELESS = lazy(rf"(?<=[{DOUBLE_MARKS}]\s?)\p{{Lo}}")  # as in: "Why?" he asked.

# sentencex takes "no", "ill" and many other English words for abbreviations wherever they stand.
_BEFORE_NAMES = (
    "approx|ca|cf|col|dr|eg|esp|excl|feat|ft|gen|ie|incl|lt|mr|mrs|ms|mt|prof|rev|st|viz|vs"
)
_LAST_WORD = lazy(rf"(?<![\w.])(?!(?:{_BEFORE_NAMES})\.)(?:[a-z]{{2,}}|No)(?=\.\s+\p{{Lu}})")
_BEFORE_NUMBER = lazy(
    r"(?r)\b(?i:abt|appx|approx|art|avg|ca|ch|eq|est|excl|ext|figs?|incl|max|min|nos?|nr|op|para"
    r"|pp?|ref|sec|tel|ver|vol)\.\s*"
)


def sentence_ends(line: str, language: str) -> Iterator[int]:
    """The last is the end of the line."""
    start = 0
    for place in _candidates(line, language) if _STOP_WITHIN.search(line) else ():
        opening = _OPENS_NEXT.match(line, start, place)
        end = opening.start() if opening else place
        if start < end < len(line) and not _runs_on(line, start, end, language):
            yield end
            start = end
    yield len(line)


def _candidates(line: str, language: str) -> list[int]:
    # sentencex never splits within brackets, and models drop sentences that are run together.
    shown = _HIDDEN.sub(" ", line)
    if language == "en":
        shown = _LAST_WORD.sub(lambda word: "z" * len(word[0]), shown)
    ends = {found["end_index"] for found in sentencex.get_sentence_boundaries(language, shown)[:-1]}
    return sorted(ends | {stop.end() for stop in _WIDE_STOP.finditer(shown)})


def _runs_on(line: str, start: int, end: int, language: str) -> bool:
    if _QUOTED_BEFORE_CASELESS.match(line, end) or _CASELESS_ABBREVIATION.match(line, start, end):
        return True
    if _ANOTHER_STOP.match(line, end):
        return True
    if _ORDINAL.match(line, start, end) and language != "en":
        return writes_ordinals_with_stop(language) or line[end : end + 1].islower()
    following = line[end : end + 1]
    if following.islower():  # a writer who began with a capital would begin the next one so too
        first = _FIRST_LETTER.search(line, start)
        return not (first and first[0].islower())
    is_amount = following.isdigit() or following in tuple("$€£X")  # X is a span's outline
    return is_amount and _BEFORE_NUMBER.match(line, start, end) is not None
