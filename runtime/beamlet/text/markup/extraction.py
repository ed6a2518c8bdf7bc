"""Finding the inline markup in a text: tags, emphasis, links and invisible characters.

Each piece becomes a code, and what is left is the text as it would have been written without them.
Only that is translated, so markup cannot change a word.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING

from beamlet.errors import TooLongError
from beamlet.languages.patterns import lazy
from beamlet.text.segment import Code, CodeKind, Part, Segment, Verbatim
from beamlet.text.syntax import NOTATION, is_prose

if TYPE_CHECKING:
    import regex

MAX_CODES = 100_000  # in one text. Placing more would hold a worker for too long.
SOFT_HYPHENS = ("\u00ad", "&shy;")

_BLOCK_TAGS = frozenset({"br", "hr", "p", "div", "li", "ul", "ol", "td", "th", "tr"})
# A tag without a partner is a word, like <img> or the <file> of a usage line, unless it is here.
_POINT_TAG = lazy(r"</.*|<(?i:wbr\b.*|(?:a|b|em|font|i|small|span|strong|u)\b(?!-).*(?<!/))>")
_TAG = "\ue000"  # stands for a tag in the outline, where it is neither a letter nor a space
_PYTHON_NAME = r"__(?:all|call|dict|doc|file|init|main|name|repr|str|version)__"
_INVISIBLES = (
    r"(?P<direction>[\u202a-\u202e\u2066-\u2069])"
    # In a caseless script, these are spelling or show where a line may break: they are text.
    r"|(?P<invisible>\u00ad++|(?<!\p{Lo}[\p{M}\p{P}\p{Cf}\s]{0,4})[\u200b-\u200f\u2060\ufeff]++)"
)
_INVISIBLE = lazy(_INVISIBLES)
_LIGHT_MARKUP = lazy(
    rf"{_PYTHON_NAME}|\\[*_~]|[*_~]{{7,}}|(?P<emphasis>[*_~]++)"
    r"|(?P<bbcode>\[/?(?P<name>(?i:[bisu]|color|size|url))(?:=[^\[\]\s]++)?\](?!\())"
    r"|(?P<link>(?<![\w\\\]])!?\["
    rf"|\]\((?:[^()\n{_TAG}]++|\([^()\s{_TAG}]*+\))*+\)|\]\[[\w -]*+\]|\])"
    rf'|(?P<escaped_quote>\\")|{_INVISIBLES}'
)
_EMPHASIS_SIGN = lazy(r"[*_]|~~")
_OPENS_EMPHASIS = lazy(rf"""(?<![\w/@#])[*_~]++(?:[\w"'“‘«(\[¿¡#@$-]|{_TAG})""")
_CLOSES_EMPHASIS = lazy(r"(?<=[^\s*_~])[*_~]++(?!\w)")
_FOOTNOTE = lazy(rf"(?<=\p{{Ll}}{{3}}[.,;!?]?){_TAG}++(\d{{1,3}}|\[\d{{1,3}}\]){_TAG}++(?!\w)")


@dataclass(eq=False, slots=True)
class _Candidate:
    """Something that may be markup: an asterisk, for one, is markup only if it finds a partner."""

    start: int
    end: int
    opens: Hashable = None  # the kind of pair that it can open
    closes: Hashable = None
    stands_alone: bool = False  # whether it is still markup without a partner
    is_word: bool = False
    is_block: bool = False
    code: Code | None = None  # where the segment had it already
    partner: "_Candidate | None" = None
    is_closing: bool = False


def find_markup(segment: Segment) -> Segment:
    """With a `Verbatim` code for each piece of markup in its text. Pairs are well nested."""
    if is_prose(segment.text):
        return segment
    tags, outline = _find_tags(segment.text)
    found = _paired(_given(segment), tags)
    found, outline = _with_footnotes_whole(found, outline)
    return _extracted(segment, _paired(found, _light_markup(_LIGHT_MARKUP, outline)))


def find_invisibles(segment: Segment) -> Segment:
    """The same for invisible characters alone, which are markup in any text."""
    if segment.text.isascii() or not _INVISIBLE.search(segment.text):
        return segment
    found = _light_markup(_INVISIBLE, segment.text)
    return _extracted(segment, _paired(_given(segment), found))


def find_protected(segment: Segment, patterns: Sequence[re.Pattern[str]]) -> Segment:
    """The same for a user's own placeholders."""
    for pattern in patterns:
        matches = (match for match in pattern.finditer(segment.text) if match[0])
        found = (_Candidate(*match.span(), is_word=True) for match in matches)
        segment = _extracted(segment, _paired(_given(segment), found))
    return segment


def check_count(codes: int) -> None:
    if codes > MAX_CODES:
        raise TooLongError(f"the text has more pieces of markup than the limit of {MAX_CODES:,}")


def _given(segment: Segment) -> list[_Candidate]:
    """The codes that have no width. A placeholder is a character of the text."""
    given = []
    for code in segment.codes:
        if code.kind != "placeholder":
            opens, closes = code.kind == "opening", code.kind == "closing"
            given.append(
                _Candidate(code.place, code.place, opens, closes, stands_alone=True, code=code)
            )
    _match_pairs(given)
    return given


def _find_tags(text: str) -> tuple[list[_Candidate], str]:
    """Also gives the text's outline, where notations are blanked: the _ of a URL is no emphasis."""
    tags, outline, place = [], [], 0
    for match in NOTATION.finditer(text):
        name, found = (match["name"] or "").lower(), None
        if match["colour"]:
            found = _half(match.span(), "colour", closes=bool(match["reset"]), stands_alone=True)
        elif match["comment"] or match[0] in SOFT_HYPHENS:
            found = _Candidate(*match.span(), stands_alone=True)
        elif name in _BLOCK_TAGS:
            found = _Candidate(*match.span(), is_word=True, is_block=True)
        elif name:
            found = _Candidate(*match.span(), stands_alone=bool(_POINT_TAG.fullmatch(match[0])))
            if not match[0].endswith("/>"):
                found = _half(match.span(), name, match[0][1] == "/", found.stands_alone)
        if found:
            tags.append(found)
            check_count(len(tags))
        if not match["bracket"]:
            outline += [text[place : match.start()], (_TAG if found else "x") * len(match[0])]
            place = match.end()
    return tags, "".join(outline) + text[place:]


def _half(span: tuple[int, int], kind: str, closes: bool, stands_alone: bool = False) -> _Candidate:
    return _Candidate(*span, None if closes else kind, kind if closes else None, stands_alone)


def _with_footnotes_whole(tags: list[_Candidate], outline: str) -> tuple[list[_Candidate], str]:
    """The number in "a claim<sup>1</sup>" is part of the markup, or the word would be "claim1"."""
    kept: list[_Candidate] = []
    blanked = list(outline)
    for tag in tags:
        if kept and tag.start < kept[-1].end and not tag.code:
            continue
        end = tag.partner.end if tag.partner and not (tag.is_closing or tag.code) else 0
        note = _FOOTNOTE.match(outline, tag.start) if end else None
        if note and note.end(1) < end <= note.end():
            tag = _Candidate(tag.start, end, stands_alone=True)
            blanked[tag.start : end] = _TAG * (end - tag.start)
        kept.append(tag)
    return kept, "".join(blanked)


def _light_markup(signs: "regex.Pattern[str]", outline: str) -> Iterator[_Candidate]:
    """Markdown's and typography's, whose signs have other uses too."""
    for match in signs.finditer(outline):
        (start, end), sign = match.span(), match[0]
        match match.lastgroup:
            case "emphasis":
                yield from _emphasis(outline, start, end)
            case "bbcode":
                yield _half(match.span(), match["name"].lower(), closes=sign[1] == "/")
            case "link":
                yield _half(match.span(), "link", closes=sign[0] == "]")
            case "escaped_quote":
                yield _Candidate(start, end, sign, sign, stands_alone=True)
            case "direction":
                yield _half(match.span(), "direction", sign in "\u202c\u2069", stands_alone=True)
            case "invisible":
                yield _Candidate(start, end, stands_alone=True)


def _emphasis(outline: str, start: int, end: int) -> Iterator[_Candidate]:
    """Each sign of a run is a code of its own, so that *** can close both ** and *."""
    opens, closes = _OPENS_EMPHASIS.match(outline, start), _CLOSES_EMPHASIS.match(outline, start)
    for sign in _EMPHASIS_SIGN.finditer(outline, start, end) if opens or closes else ():
        yield _Candidate(*sign.span(), sign[0] if opens else None, sign[0] if closes else None)


def _paired(settled: list[_Candidate], more: Iterable[_Candidate]) -> list[_Candidate]:
    """Both in order, with pairs among `more` that cross none of the settled ones."""
    more = list(islice(more, MAX_CODES + 1))
    check_count(len(more))
    places = [found.start for found in settled if found.code]
    more = [f for f in more if bisect_right(places, f.start) >= bisect_left(places, f.end)]
    is_new = set(more)
    merged = sorted([*settled, *more], key=attrgetter("start"))
    enclosing: list[_Candidate | None] = [None]
    for found in merged:
        if found in is_new:
            found.opens = found.opens and (enclosing[-1], found.opens)
            found.closes = found.closes and (enclosing[-1], found.closes)
        elif found.is_closing:
            enclosing.pop()
            found.opens, found.closes = None, found.partner
        elif found.partner:
            enclosing.append(found)
            found.opens, found.closes = found, None
        else:
            found.opens = found.closes = None
    _match_pairs(merged)
    return merged


def _match_pairs(candidates: list[_Candidate]) -> None:
    """Give each closing half the nearest opening half. Those between the two stay single."""
    unclosed: list[_Candidate] = []
    counts: Counter[Hashable] = Counter()
    for found in candidates:
        if found.closes and counts[found.closes]:
            while (opening := unclosed.pop()).opens != found.closes:
                counts[opening.opens] -= 1
            counts[opening.opens] -= 1
            opening.partner, found.partner, found.is_closing = found, opening, True
        elif found.opens:
            unclosed.append(found)
            counts[found.opens] += 1


def _kind(found: _Candidate, text: str) -> CodeKind | None:
    """None if it has turned out to be text."""
    if not found.partner:
        return "placeholder" if found.is_word else "standalone" if found.stands_alone else None
    if "]" in (text[half.start : half.end] for half in (found, found.partner)):
        return None  # brackets with no target after them are not a link
    return "closing" if found.is_closing else "opening"


def _extracted(segment: Segment, candidates: list[_Candidate]) -> Segment:
    placeholders = (code for code in segment.codes if code.kind == "placeholder")
    stretch = Segment(segment.text, tuple(placeholders)).slice
    parts: list[Part] = []
    taken = 0
    for found in candidates:
        if kind := _kind(found, segment.text):
            parts += stretch(taken, found.start).parts()
            held = stretch(found.start, found.end)
            code = Code(
                kind, Verbatim(held.parts()), held.spelt_out(), ends_sentence=found.is_block
            )
            parts.append(found.code or code)
            taken = max(taken, found.end)
    return Segment.of([*parts, *stretch(taken, len(segment.text)).parts()], segment.context)
