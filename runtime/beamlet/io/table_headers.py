"""Telling a table's header from its first pair, and reading which columns hold the two sides."""

import re
from collections.abc import Sequence

from beamlet.languages.codes import distance, primary

Languages = tuple[str | None, str | None]  # a model's source and target, where they are known

_SOURCE, _TARGET = "source", "target"
# The first spelling of each is what the column holds. A code that is missing here, because it is
# too often a word ("hi", "no", "id"), counts only for a model of that language.
_SPELLINGS = (
    *(
        "source src original input term",
        "target tgt trg translation translated output reference ref",
    ),
    *("ar ara arabic", "cs ces czech čeština", "da dan danish dansk", "el ell greek"),
    *("de deu ger german deutsch allemand", "en eng english anglais englisch inglés 英文 英语"),
    *("es spa spanish español espagnol spanisch", "fa fas persian", "fi fin finnish suomi"),
    *("fr fra fre french français francais französisch francés", "heb hebrew", "hin hindi"),
    *(
        "hu hun hungarian magyar",
        "ind indonesian",
        "it ita italian italiano",
        "ko kor korean 한국어",
    ),
    *("ja jpn japanese 日本語", "nl nld dutch nederlands", "nb nob norwegian norsk", "th tha thai"),
    *("pl pol polish polski", "pt por portuguese português", "ro ron romanian română"),
    *("ru rus russian русский", "sv swe swedish svenska", "tr tur turkish türkçe"),
    *("uk ukr ukrainian українська", "vi vie vietnamese", "zh zho cmn chinese mandarin 中文"),
    *("af afrikaans", "az azerbaijani", "bel belarusian", "bg bulgarian", "bn bengali"),
    *("bs bosnian", "ca catalan", "cy welsh", "est estonian", "eu basque", "gl galician"),
    *("gu gujarati", "hr croatian", "isl icelandic", "kn kannada", "lt lithuanian", "lv latvian"),
    *("ml malayalam", "mr marathi", "ms malay", "mt maltese", "sk slovak", "sl slovenian slovene"),
    *("sq albanian", "sr serbian", "sw swahili", "tam tamil", "tel telugu", "ur urdu"),
)
_MEANINGS = {word: line.split()[0] for line in _SPELLINGS for word in line.split()}
_VARIETIES = {"simplified": "hans", "traditional": "hant", "brazil": "br", "canada": "ca"}
_LABEL = re.compile(
    r"(?:#\s*)?(?:(?:text|sentence)[ _])?(?P<word>[^\W_]+?)"
    r"(?:[-_](?P<variety>[a-z]{2}|han[st])| \((?P<note>[\w -]+)\))?"  # en-US, Source (en)
    r"(?:[ _/-]?(?:text|sentence|word|phrase|term|translation)s?)*:?"
)


class Header:
    """What each cell of a row would mean, were the row a header."""

    def __init__(self, cells: Sequence[str], languages: Languages) -> None:
        self._languages = languages
        self._roles: dict[str, int] = {}
        self._codes: dict[str, int] = {}
        names = [cell.casefold() for cell in cells]
        if "text" in names and "label" in names:  # a classifier's corpus
            self._roles = {_SOURCE: names.index("text"), _TARGET: names.index("label")}
            return
        own_codes = {primary(code): primary(code) for code in languages if code}
        for place, label in enumerate(map(_LABEL.fullmatch, names)):
            meaning = label and (_MEANINGS.get(label["word"]) or own_codes.get(label["word"]))
            if meaning in (_SOURCE, _TARGET):
                self._roles.setdefault(meaning, place)
            elif label and meaning:
                variety = label["variety"] or _VARIETIES.get(label["note"])
                self._codes.setdefault(f"{meaning}-{variety}" if variety else meaning, place)

    @property
    def names_two_sides(self) -> bool:
        return len(self._roles) + len(self._codes) > 1

    @property
    def follows_languages(self) -> bool:
        return bool(self._codes) and len(self._roles) < 2 and any(self._languages)

    def columns(self) -> tuple[int, int] | None:
        """The places of the source and target. None if the model's languages do not settle them."""
        if len(self._roles) == 2:
            return self._roles[_SOURCE], self._roles[_TARGET]
        # Beside two languages, a "source" column says where a pair came from.
        named = self._codes if len(self._codes) > 1 else self._roles | self._codes
        if not self.follows_languages:
            first, second, *_ = sorted(named.values())
            return first, second
        places = [language and self._place_of(language) for language in self._languages]
        for side, role in enumerate((_SOURCE, _TARGET)):
            others = [place for place in named.values() if place not in places]
            if (
                places[side] is None
                and len(others) == 1
                and (role in named or not self._languages[side])
            ):
                places[side] = others[0]
        source, target = places
        if isinstance(source, int) and isinstance(target, int) and source != target:
            return source, target
        return None

    def _place_of(self, language: str) -> int | None:
        gaps = [(distance(code, language), place) for code, place in self._codes.items()]
        # "Chinese" may mean either script.
        unspecific = self._codes.get(primary(language))
        return min((gap for gap in gaps if gap[0] is not None), default=(0, unspecific))[1]
