"""The text of a subtitle cue, cut into what each speaker says, its sounds and its lyrics."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import regex

from beamlet.documents.editing.inline import (
    Node,
    Opaque,
    TagPair,
    Text,
    check_nesting,
    has_letters,
    trim,
)
from beamlet.documents.editing.passage import Rewrite
from beamlet.documents.editing.source import Source
from beamlet.ranges import Range

# A ruby annotation, a tag, a karaoke timestamp, or an override such as {\an8}.
_RUBY_TEXT = r"<rt\b[^<>\n]*+>[^<]*+(?:</rt>)?"
_MARKUP = rf"(?:{_RUBY_TEXT}|</?[A-Za-z][^<>\n]*+>|<\d[\d:.]*+>|\{{\\[^{{}}\n]*+\}})"
_PIECE = regex.compile(rf"(?P<markup>{_MARKUP})|(?s:.+?)(?={_MARKUP}|\Z)")
_TAG = regex.compile(  # or an override that turns one style on or off: {\i1}, {\i0}
    r"<(?!rt\b)(?P<closes>/?)(?P<name>[A-Za-z]+)|\{(?P<name>\\[bisu])(?:1|(?P<closes>0))\}"
)

# These patterns read a cue in which each character of markup is replaced by NUL.
_DASH = r"(?:[-‐–—](?!-)|>>++|(?:&gt;){2,}+)"
_NOTE = r"[♪♫♬♩🎵🎶]"
_OPENING = rf"(?<=(?:^|[.!?…:\])]|{_DASH}|{_NOTE})[\0 \t]{{0,99}})"
_CLOSING = rf"(?=[\0 \t]*+(?:$|[:\[(]|{_NOTE}))"
_NAME = r"\p{Lu}[\p{L}'’.-]*+(?: [\p{Lu}#\d][\p{L}\d'’.-]*+){0,2}"
_AFTER_NAME = r"(?: ?[\[(][^\])\n]{1,40}[\])])?\0*+:(?=[\0\s]|$)"
_SPEAKER = regex.compile(
    rf"^[\0 \t]*+(?P<dash>{_DASH})?[\0 \t]*+(?:(?P<name>{_NAME})(?={_AFTER_NAME}))?", regex.M
)
_REPLY = regex.compile(r"(?<=[.!?…\])]\0* )[-‐–—](?= )")
_SOUND = regex.compile(
    rf"{_OPENING}(?:\[[^\[\]]++\]|\([^()]++\)):?"
    rf"|(?:\[[^\[\]]++\]|\([^()\p{{Ll}}]++\)){_CLOSING}:?"
    rf"|(?<=\p{{Lu}} ?)\([^()\n]++\):",
    regex.M,
)
_NOTES = regex.compile(rf"{_NOTE}++|(?<=^[\0 \t-]{{0,99}})#(?= )|(?<= )#(?=[\0 \t]*$)", regex.M)
_VOICE = regex.compile(r"(?=<v[ .\t])|(?<=</v>)")


class Dialect(NamedTuple):
    """How a subtitle format writes plain text."""

    escape: Rewrite
    unescape: Rewrite


class Speech(NamedTuple):
    """Words of one cue that belong together."""

    nodes: Sequence[Node]
    is_spoken: bool  # neither a sound nor a line of a song
    opens_cue: bool  # with no speaker's dash or name, and no sound, before it
    closes_cue: bool


def speaker_names(source: Source, cues: Sequence[Range]) -> set[str]:
    """What stands before a colon is a name if it is in capitals, or stands there repeatedly."""
    labels = (label["name"] for cue in cues for label in _SPEAKER.finditer(_masked(source[cue])))
    counts = Counter(filter(None, labels))
    return {name for name, count in counts.items() if name.isupper() or count > 1}


def speeches_in(
    source: Source, cue: Range, names: Container[str], dialect: Dialect
) -> Iterator[Speech]:
    text = _masked(source[cue])
    sounds = [Range(*sound.span()) for sound in _SOUND.finditer(text)]
    lyrics = list(_lyrics(text))
    cuts = [*_speaker_cuts(source[cue], text, names), *_sound_cuts(text, sounds)]
    for lyric in lyrics:
        cuts += [
            Range(*n.span()) for n in regex.finditer("\n", text, pos=lyric[0], endpos=lyric[1])
        ]
    cuts += [Range(*note.span()) for note in _NOTES.finditer(text)]
    start = 0
    for cut in [*sorted(cuts), Range(len(text), len(text))]:
        if start < cut.start:
            span = Range(cue.start + start, cue.start + cut.start)
            nodes = trim(_nodes(source, span, dialect))
            if has_letters(nodes):
                yield Speech(
                    nodes,
                    is_spoken=not any(first <= start < last for first, last in sounds + lyrics),
                    opens_cue=not text[:start].strip("\0 \t\n"),
                    closes_cue=not text[cut.start :].strip("\0 \t\n"),
                )
        start = max(start, cut.end)


def _masked(text: str) -> str:
    return regex.sub(_MARKUP, lambda markup: "\0" * len(markup[0]), text)


def _speaker_cuts(raw: str, text: str, names: Container[str]) -> Iterator[Range]:
    """What introduces each speaker. It stays as it is, and no sentence runs across it."""
    yield from (Range(*voice.span()) for voice in _VOICE.finditer(raw))
    for speaker in _SPEAKER.finditer(text):
        if speaker["name"] in names:
            yield Range(speaker.start(), speaker.end() + text.startswith(":", speaker.end()))
        elif speaker["dash"]:
            yield Range(speaker.start(), speaker.end("dash"))
        elif speaker["name"]:
            yield Range(speaker.start(), speaker.start())
        if speaker["dash"] and speaker.start() == 0:
            yield from (Range(*reply.span()) for reply in _REPLY.finditer(text))


def _sound_cuts(text: str, sounds: Sequence[Range]) -> Iterator[Range]:
    """The brackets around each sound."""
    for start, end in sounds:
        yield Range(start, start + 1)
        yield Range(end - 1 - (text[end - 1] == ":"), end)


def _lyrics(text: str) -> Iterator[Range]:
    """From a note to the next one or, as many cues have only one, to an edge of the cue."""
    notes = [note.start() for note in _NOTES.finditer(text)]
    if len(notes) == 1 and not any(map(str.isalpha, text[notes[0] :])):
        notes.insert(0, 0)
    yield from map(Range, notes[::2], [*notes[1::2], len(text)])


def _nodes(source: Source, speech: Range, dialect: Dialect) -> list[Node]:
    """A tag stays opaque until its end tag turns up, as many never do."""
    nodes: list[Node] = []
    unclosed: list[tuple[str, int]] = []  # a tag's name, and its place in `nodes`
    for piece in _PIECE.finditer(source.text, *speech):
        span = Range(*piece.span())
        tag = _TAG.match(piece["markup"] or "")
        if tag and tag["closes"] and unclosed and unclosed[-1][0] == tag["name"].lower():
            name, place = unclosed.pop()
            nodes[place:] = [TagPair(name, nodes[place].span, nodes[place + 1 :], span)]
            continue
        if tag and not tag["closes"]:
            unclosed.append((tag["name"].lower(), len(nodes)))
            check_nesting(len(unclosed), source.line_at(span.start))
        nodes.append(Opaque(span) if piece["markup"] else Text(span, dialect.unescape(piece[0])))
    return nodes
