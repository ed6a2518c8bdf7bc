"""Where one sentence of a line ends and the next begins."""

from collections.abc import Iterator

import regex
import sentencex

PAIRS = {
    "(": ")",
    "[": "]",
    "“": "”",
    "«": "»",
    "‘": "’",
    "「": "」",
    "『": "』",
    "（": "）",
    '"': '"',
}

_OPENING = regex.escape("".join(PAIRS).replace('"', ""))
_MARK = regex.compile(
    rf"[{regex.escape(''.join([*PAIRS, *PAIRS.values()]).replace('’', ''))}„{{}}]"
    r"|(?<!\w)['’]|['’](?!\w)"
)
_OPENS_NEXT = regex.compile(rf"""(?r)(?:(?<=\s)["']*+|[{_OPENING}]\s?)*+""")
_QUOTED_CRY = regex.compile(r"""(?r)[!?]["'”’»)]++\s*+""")  # as in: "What?" Tom asked.
_FIRST_LETTER = regex.compile(r"\w")


def sentence_ends(line: str, language: str) -> Iterator[int]:
    """The last is the end of the line.

    sentencex never splits within quotes or brackets, and models drop sentences that are run
    together, so it is shown the line without them.
    """
    start = 0
    for found in sentencex.get_sentence_boundaries(language, _MARK.sub(" ", line))[:-1]:
        opening = _OPENS_NEXT.match(line, start, found["end_index"])
        end = opening.start() if opening else found["end_index"]
        # "approx. five": a writer who began with a capital would begin the next one so too.
        runs_on = line[end : end + 1].islower() and not _begins_in_lower_case(line, start)
        if not runs_on and not _QUOTED_CRY.match(line, start, end):
            yield end
            start = end
    yield len(line)


def _begins_in_lower_case(line: str, start: int) -> bool:
    first = _FIRST_LETTER.search(line, start)
    return first is not None and first[0].islower()
