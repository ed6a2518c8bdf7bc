"""The block syntaxes of site generators: MkDocs, MyST, Docusaurus and MDX, Hugo and Jekyll.

CommonMark would read their markers as prose, and the prose that they indent as code. So the parser
is given a text as long, with the markers blanked or turned into containers that it knows.
"""

import re
from typing import NamedTuple

from beamlet.ranges import Range

_FENCE = re.compile(r"[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)?(`{3,}+(?!.*`)|~{3,}+)(.*)")
_ADMONITION = re.compile(r'( *)(?:!!!|\?\?\?\+?|===[+!]*(?= +"))(?= ?[\w"])[^"]*+(?:"(.*)")?.*')
_DEFINITION = re.compile(r" *:(?=   \S)")
_DIRECTIVE = re.compile(r"[ \t>]*+(`{3,}+|~{3,}+|:{3,}+) ?\{([\w:-]+)\}[ \t]*(.*)")
_OPTION = re.compile(r"[ \t>]*+:[\w-]+:(?:\s.*)?")
_MARKER = re.compile(
    r"""[ \t>]*+(?:
        :{3,}+(?:[a-z]++(?:\[(?P<bracketed>.*)\].*|[ ]++(?P<title>[^{]*))|.*)
        | /{3,}+(?:[ ][\w-]++(?:[ ]\|[ ](?P<piped>.*))?)?[ \t]*
        | \*\[[^\]]++\]:.* | \([\w:./-]++\)= | -++8<-++.*
    )""",
    re.VERBOSE,
)
# Directives whose content is prose. Of the first kind, so is the argument.
_TITLED = frozenset(
    """admonition attention card caution danger dropdown error grid-item-card hint important note
    rubric seealso sidebar tab-item table tip todo topic warning""".split()  # noqa: SIM905
)
_UNTITLED = frozenset(
    """container deprecated div epigraph figure grid grid-item list-table margin only tab-set
    toggle versionadded versionchanged""".split()  # noqa: SIM905
)
_VERBATIM = re.compile(  # Hugo's shortcodes and Liquid's tags
    r"[ \t>]*+(?:\{\{[<%]-? *(highlight|code|code-toggle|mermaid|katex|math)\b(?!.*/ *[>%]\}\})"
    r"|\{%-? *(highlight|comment|capture|codeblock|schema|javascript|stylesheet)\b)"
)
_MODULE = re.compile(
    r"""import (?:["']|\{[^}]*+$|[\w*{].* from ["'])"""
    r"|export (?:default|const|let|var|function|async|class|\{|\*)"
)
_IMPORT = re.compile(r"""import [\w*{][^"']* from ["']""")
_EXPRESSION = r"\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
_JSX_TAG = rf"""</?(?:[A-Za-z][\w.]*+(?:[^<>{{}}"']++|"[^"]*+"|'[^']*+'|{_EXPRESSION})*+)?>"""
_JSX_LINE = re.compile(
    rf"[ \t]*+(?=</?[A-Z>]|<\w+\s[^<>]*=\{{|\{{)(?:(?:{_JSX_TAG}|{_EXPRESSION})[ \t]*+)++$", re.M
)
_JSX_TITLE = re.compile(r'\s(?:label|title|alt|caption|description)="([^"\n]*)"')


class Outline(NamedTuple):
    text: str
    titles: list[Range]  # prose within the markers: `!!! note "Read this"`


def imports_components(text: str) -> bool:
    """That makes a page MDX under any name, as Docusaurus has it, unless it is a sample of code."""
    fence = ""
    for line in text.split("\n") if "import " in text else ():
        if fence:
            fence = "" if line.lstrip(" \t>").startswith(fence) else fence
        elif opening := _FENCE.fullmatch(line):
            fence = opening[1]
        elif _IMPORT.match(line):
            return True
    return False


def outline(text: str, is_mdx: bool) -> Outline:
    scanner = _Scanner(text, is_mdx)
    while scanner.index < len(scanner.lines):
        scanner.read_line()
    return Outline("\n".join(scanner.lines), scanner.titles)


class _Scanner:
    def __init__(self, text: str, is_mdx: bool) -> None:
        self.lines = text.split("\n")
        self.index = 0
        self.titles: list[Range] = []
        self._text, self._offset, self._is_mdx = text, 0, is_mdx
        self._is_myst = bool(re.search(r"(?m)^(?:[`:]{3,}\{[\w:-]+\}|\([\w:./-]+\)=$)", text))
        self._directives: list[str] = []  # the fences of those that are open
        self._jsx_indent: int | None = 0  # None after a tag, until a line shows it
        self._unclosed: set[str] = set()  # so that no end is looked for twice

    def read_line(self) -> None:
        line = self.lines[self.index]
        starts_block = not (self.index and self.lines[self.index - 1].strip())
        if self._directives and line.strip(" \t>") == self._directives[-1]:
            self._directives.pop()
            self._blank()
        elif directive := _DIRECTIVE.fullmatch(line):
            self._read_directive(directive)
        elif fence := _FENCE.fullmatch(line):
            self._read_code(fence[1], is_blanked=self._jsx_indent != 0)
        elif admonition := _ADMONITION.fullmatch(line):
            # As an item of a list, it takes in what is indented below it.
            self._add_title(admonition, 2)
            self._replace(f"{admonition[1]}-   #".ljust(len(line))[: len(line)])
        elif definition := _DEFINITION.match(line):
            self._replace(line[: definition.end() - 1] + "-" + line[definition.end() :])
        elif marker := _MARKER.fullmatch(line):
            self._add_title(marker, marker.lastgroup)
            self._blank()
        elif self._is_myst and line.startswith("%"):
            self._blank()
        elif starts_block and _MODULE.match(line):
            self._read_module()
        elif not (self._read_verbatim(line) or (self._is_mdx and self._read_jsx())):
            self._read_prose(line)

    def _read_directive(self, directive: re.Match[str]) -> None:
        fence, name = directive[1], directive[2]
        if name not in _TITLED | _UNTITLED:
            self._read_code(fence, is_blanked=True)
            return
        self._directives.append(fence)
        self._add_title(directive, 3 if name in _TITLED else None)
        self._blank()
        if self._line().strip() == "---":
            self._read_code("---", is_blanked=True)
        while _OPTION.fullmatch(self._line()):
            self._blank()

    def _read_code(self, fence: str, is_blanked: bool) -> None:
        advance = self._blank if is_blanked else lambda: self._replace(self._line())
        advance()
        while self.index < len(self.lines):
            line = self._line().strip(" \t>")
            advance()
            if line.startswith(fence) and not line.strip(fence[0]):
                return

    def _read_module(self) -> None:
        """JavaScript, up to a blank line that no bracket runs across."""
        depth = 0
        while self.index < len(self.lines) and ((line := self._line()).strip() or depth > 0):
            depth += sum(map(line.count, "{([")) - sum(map(line.count, "})]"))
            self._blank()

    def _read_verbatim(self, line: str) -> bool:
        start = _VERBATIM.match(line)
        if not start or (name := start[1] or start[2]) in self._unclosed:
            return False
        pattern = re.compile(rf"\{{\{{[<%]-? */ *{name}\b|\{{%-? *end{name}\b")
        if not (end := pattern.search(self._text, self._offset)):
            self._unclosed.add(name)
            return False
        self._blank_to(end.end())
        return True

    def _read_jsx(self) -> bool:
        """Lines that hold nothing but components and expressions."""
        if not (tags := _JSX_LINE.match(self._text, self._offset)):
            return False
        self.titles += (Range(*m.span(1)) for m in _JSX_TITLE.finditer(self._text, *tags.span()))
        self._blank_to(tags.end())
        self._jsx_indent = None
        return True

    def _read_prose(self, line: str) -> None:
        """MDX has no indented code, so a component's indentation becomes quotation."""
        indent = len(line) - len(line.lstrip(" "))
        if line.strip() and (self._jsx_indent is None or indent < self._jsx_indent):
            self._jsx_indent = indent
        depth = min(indent, self._jsx_indent or 0)
        self._replace(">" * depth + line[depth:])

    def _add_title(self, match: re.Match[str], group: int | str | None) -> None:
        if group and match[group]:
            self.titles.append(Range(*(self._offset + place for place in match.span(group))))

    def _line(self) -> str:
        return self.lines[self.index] if self.index < len(self.lines) else ""

    def _blank_to(self, offset: int) -> None:
        while self._offset < offset:
            self._blank()

    def _blank(self) -> None:
        """A line that is blank within a quotation keeps its `>`."""
        line = self._line()
        self._replace(line[: len(line) - len(line.lstrip(" \t>"))].ljust(len(line)))

    def _replace(self, line: str) -> None:
        self.lines[self.index] = line
        self.index, self._offset = self.index + 1, self._offset + len(line) + 1
