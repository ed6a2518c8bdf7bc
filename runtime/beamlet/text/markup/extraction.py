"""Taking the dress off a text: tags, emphasis, links, quotation marks and invisible characters.

What is left is the text as it would have been written without them. Only that is translated, so
dress cannot change a word. For the one exception, see quotations.py.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from beamlet.languages.patterns import lazy
from beamlet.text.syntax import NOTATION, is_prose

BLOCK_TAGS = frozenset({"br", "hr", "p", "div", "li", "ul", "ol", "td", "th", "tr"})
SOFT_HYPHENS = ("\u00ad", "&shy;")
DRESS_SIGN = re.compile(r'["«»“”„「」『』*_~\[\]#]')
"""A model may write one of these only if it has read it, or it would add dress of its own."""

# A tag without a partner is a word, like <img> or the <file> of a usage line, unless it is here.
_POINT_TAG = lazy(
    r"</.*|<(?i:xm\d+/|wbr\b.*|(?:a|b|em|font|i|small|span|strong|u)\b(?!-).*(?<!/))>"
)
_QUOTES = {  # each opening mark, and those that may close it
    '"': '"”',
    "“": '”"',
    "„": '“”"',
    "”": "”",
    "«": "»",
    "»": "«",
    "「": "」",
    "『": "』",
}
_TAG = "\ufffc"  # stands for a tag in the outline, where it is neither a letter nor a space
_PYTHON_NAME = r"__(?:all|call|dict|doc|file|init|main|name|repr|str|version)__"
_LIGHT_DRESS = lazy(
    rf"{_PYTHON_NAME}|\\[*_~]|[*_~]{{7,}}|(?P<emphasis>[*_~]++)"
    r"|(?P<bbcode>\[/?(?P<name>(?i:[bisu]|color|size|url))(?:=[^\[\]\s]++)?\](?!\())"
    r"|(?P<link>(?<![\w\\\]])!?\["
    rf"|\]\((?:[^()\n{_TAG}]++|\([^()\s{_TAG}]*+\))*+\)|\]\[[\w -]*+\]|\])"
    r"""|(?P<quote>\\?["“”„«»「」『』])"""
    r"|(?P<single>(?<![\w\\])['‘](?=[^\s'])(?!\d\ds)|(?<=[^\s\\])['’](?!\w))"
    r"|(?P<direction>[\u202a-\u202e\u2066-\u2069])"
    r"|(?P<invisible>[\u00ad\u200b\u200e\u200f\u2060\ufeff]"
    r"|(?<![^\p{Latin}\s\p{P}])[\u200c\u200d])"  # in other scripts, joiners are spelling
)
_EMPHASIS_SIGN = lazy(r"[*_]|~~")
_OPENS_EMPHASIS = lazy(rf"""(?<![\w/@#])[*_~]++(?:[\w"'“‘«(\[¿¡#@$-]|{_TAG})""")
_CLOSES_EMPHASIS = lazy(r"(?<=[^\s*_~])[*_~]++(?!\w)")
_FOOTNOTE = lazy(rf"(?<=\p{{Ll}}{{3}}[.,;!?]?){_TAG}++(\d{{1,3}}|\[\d{{1,3}}\]){_TAG}++(?!\w)")


class Mark(NamedTuple):
    """A piece of dress, and where it stood in the plain text."""

    place: int
    text: str
    partner: int | None = None  # the index of the other half of a pair; None for a point
    trails: bool = False  # it goes with the word before it, and not with the word after


@dataclass(eq=False)
class _Candidate:
    """Something that may be dress: an asterisk, for one, is dress only if it finds a partner."""

    start: int
    end: int
    opens: Hashable = None  # the kind of pair that it can open
    closes: tuple[Hashable, ...] = ()  # the kinds that it can close
    stands_alone: bool = False  # whether it is still dress without a partner
    partner: "_Candidate | None" = None


def undress(text: str) -> tuple[str, list[Mark]]:
    """The plain text, and its marks in order. Pairs of marks are well nested."""
    if is_prose(text):
        return text, []
    tags, outline = _find_tags(text)
    _match_pairs(tags)
    tags, outline = _with_footnotes_whole(tags, outline)
    candidates = sorted([*tags, *_find_light_dress(outline)], key=lambda found: found.start)
    _match_pairs(_confined_to_tags(candidates))
    return _take_off(text, [found for found in candidates if _is_dress(found, text)])


def _find_tags(text: str) -> tuple[list[_Candidate], str]:
    """Also gives the text's outline, where notations are blanked: the _ of a URL is no emphasis."""
    tags, outline, place = [], [], 0
    for match in NOTATION.finditer(text):
        name, found = (match["name"] or "").lower(), None
        if match["colour"]:
            found = _half(match.span(), "colour", closes=bool(match["reset"]), stands_alone=True)
        elif match["comment"] or match[0] in SOFT_HYPHENS:
            found = _Candidate(*match.span(), stands_alone=True)
        elif name and name not in BLOCK_TAGS:
            found = _Candidate(*match.span(), stands_alone=bool(_POINT_TAG.fullmatch(match[0])))
            if not match[0].endswith("/>"):
                found = _half(match.span(), name, match[0][1] == "/", found.stands_alone)
        if found:
            tags.append(found)
        if not match["bracket"]:
            filler = _TAG if name or found else "x"
            outline += [text[place : match.start()], filler * len(match[0])]
            place = match.end()
    return tags, "".join(outline) + text[place:]


def _half(span: tuple[int, int], kind: str, closes: bool, stands_alone: bool = False) -> _Candidate:
    return _Candidate(*span, None if closes else kind, (kind,) * closes, stands_alone)


def _with_footnotes_whole(tags: list[_Candidate], outline: str) -> tuple[list[_Candidate], str]:
    """The number in "a claim<sup>1</sup>" is part of the dress, or the word would be "claim1"."""
    kept: list[_Candidate] = []
    blanked = list(outline)
    for tag in tags:
        if kept and tag.start < kept[-1].end:
            continue
        end = tag.partner.end if tag.opens and tag.partner else 0
        if (
            end
            and (note := _FOOTNOTE.match(outline, tag.start))
            and note.end(1) < end <= note.end()
        ):
            tag = _Candidate(tag.start, end, stands_alone=True)
            blanked[tag.start : end] = _TAG * (end - tag.start)
        kept.append(tag)
    return kept, "".join(blanked)


def _find_light_dress(outline: str) -> Iterator[_Candidate]:
    """The dress of Markdown and of typography, whose signs have other uses too."""
    for match in _LIGHT_DRESS.finditer(outline):
        (start, end), sign = match.span(), match[0]
        before, after = outline[start - 1 : start], outline[end : end + 1]
        match match.lastgroup:
            case "emphasis":
                yield from _emphasis(outline, start, end)
            case "bbcode":
                yield _half(match.span(), match["name"].lower(), closes=sign[1] == "/")
            case "link":
                yield _half(match.span(), "link", closes=sign[0] == "]")
            case "single":
                can_close = bool(before.strip(" (")) and not after.isalnum()
                can_open = sign != "’" and not before.isalnum() and bool(after.strip())
                yield _Candidate(start, end, "'" if can_open else None, ("'",) * can_close)
            case "quote":
                sign = sign[-1]
                closes = tuple(opening for opening, closing in _QUOTES.items() if sign in closing)
                if sign == '"' and not before.strip() and after.strip():
                    closes = ()
                ends_word = before.isdigit() or (before.strip() and after in " ,;:")  # 5" is a size
                opens = sign if sign in _QUOTES and not ends_word else None
                yield _Candidate(start, end, opens, closes, stands_alone=True)
            case "direction":
                yield _half(match.span(), "direction", sign in "\u202c\u2069", stands_alone=True)
            case "invisible":
                yield _Candidate(start, end, stands_alone=True)


def _emphasis(outline: str, start: int, end: int) -> Iterator[_Candidate]:
    """Each sign of a run is a mark of its own, so that *** can close both ** and *."""
    opens, closes = _OPENS_EMPHASIS.match(outline, start), _CLOSES_EMPHASIS.match(outline, start)
    for sign in _EMPHASIS_SIGN.finditer(outline, start, end):
        yield _Candidate(*sign.span(), sign[0] if opens else None, (sign[0],) * bool(closes))


def _match_pairs(candidates: list[_Candidate]) -> None:
    """Give each closing half the nearest opening half. Those between the two stay single."""
    unclosed: list[_Candidate] = []
    counts: Counter[Hashable] = Counter()
    for found in candidates:
        if any(counts[kind] for kind in found.closes):
            while (opening := unclosed.pop()).opens not in found.closes:
                counts[opening.opens] -= 1
            counts[opening.opens] -= 1
            opening.partner, found.partner = found, opening
        elif found.opens:
            unclosed.append(found)
            counts[found.opens] += 1


def _confined_to_tags(candidates: list[_Candidate]) -> list[_Candidate]:
    """Rename the kinds, so that a pair of light dress cannot cross a pair of tags."""
    enclosing = [-1]
    for found in candidates:
        if found.partner and found.partner.start < found.start:
            found.closes = (enclosing.pop(),)
        elif found.partner:
            found.opens = found.end
            enclosing.append(found.end)
        else:
            found.opens = found.opens and (enclosing[-1], found.opens)
            found.closes = tuple((enclosing[-1], kind) for kind in found.closes)
    return candidates


def _is_dress(found: _Candidate, text: str) -> bool:
    if not found.partner:
        return found.stands_alone
    halves = (text[half.start : half.end] for half in (found, found.partner))
    return "]" not in halves  # brackets with no target after them are not a link


def _take_off(text: str, dress: list[_Candidate]) -> tuple[str, list[Mark]]:
    indices = {found: index for index, found in enumerate(dress)}
    plain, marks, place, taken = [], [], 0, 0
    last = " "  # of the plain text so far
    for found in dress:
        start, end, partner = found.start, found.end, found.partner
        sign, is_closing = text[start:end], bool(partner and partner.start < start)
        if partner and sign == "»" and is_closing and start > taken and text[start - 1].isspace():
            start -= 1  # French sets a space inside its quotation marks
        kept = text[taken:start]
        last = kept[-1:] or last
        is_spaced_out = not partner and last == " " and bool(place or kept)
        if (is_spaced_out or (sign == "«" and not is_closing)) and text[end : end + 1].isspace():
            end += text[end] in " \u00a0\u202f"
        plain.append(kept)
        place, taken = place + len(kept), end
        trails = is_closing if partner else not last.isspace()
        marks.append(Mark(place, text[start:end], indices[partner] if partner else None, trails))
    return "".join(plain) + text[taken:], marks
