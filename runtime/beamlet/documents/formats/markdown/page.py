"""A Markdown file -> an edit for each block that has prose."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from beamlet.documents.document import Context, MalformedError
from beamlet.documents.editing.edits import Edit, EditedDocument, Replacement
from beamlet.documents.editing.passage import text_edit
from beamlet.documents.editing.prose import Prose, check_depth
from beamlet.documents.editing.source import Source
from beamlet.documents.formats import html
from beamlet.documents.formats.markdown.anchors import heading_anchors
from beamlet.documents.formats.markdown.blocks import imports_components
from beamlet.documents.formats.markdown.front_matter import end_of_front_matter, front_matter_edits
from beamlet.documents.formats.markdown.reading import Block, Dialect, Reader
from beamlet.documents.formats.markdown.writing import Writer
from beamlet.documents.html_rules import assigning, keeps_content, read_tag, translatable_attributes
from beamlet.ranges import Range
from beamlet.text.segment import SegmentTranslation

MAX_MARKUP_CHARACTERS = 1_000_000  # each may become a node, which takes far more memory than text

_UNSAFE = "left untranslated, since the translation would have changed the markup"
_END_TAG = re.compile(r"</([A-Za-z][\w-]*+)")
_HTML_TAG = re.compile(r"""</?[A-Za-z][\w-]*+(?:[^<>"']++|"[^"]*+"|'[^']*+')*+>""")


class Page:
    def __init__(self, source: Source, context: Context) -> None:
        if sum(map(source.text.count, "\n*_~`[]<>|&\\$")) > MAX_MARKUP_CHARACTERS:
            limit = f"{MAX_MARKUP_CHARACTERS:,}"
            problem = f"more line ends and markup characters than the limit of {limit}"
            raise MalformedError(None, problem)
        self.source, self._context = source, context
        self._start = end_of_front_matter(source.text)
        is_mdx = context.name.lower().endswith(".mdx") or imports_components(source.text)
        dialect = Dialect(is_mdx, context.source_language)
        self._reader = Reader(source, self._start, dialect)
        self._blocks = list(self._reader.blocks())
        self._dialect = dialect._replace(labels=self._reader.defined_labels())
        linked = {*self._reader.anchors, *context.linked_anchors}
        self.anchors = dict(heading_anchors(source, self._blocks, linked))
        self.kinds = {block.span: block.kind for block in self._blocks}

    def edits(self) -> list[Edit]:
        """In order. One may have no units."""
        edits = [
            *front_matter_edits(self.source, self._start),
            *map(self._title, self._reader.titles),
        ]
        for block in self._outside_kept_elements():
            edits.append(self._html(block) if block.kind == "HtmlBlock" else self._prose(block))
        return sorted(edits, key=lambda edit: edit.span)

    def _outside_kept_elements(self) -> Iterator[Block]:
        """An element such as `<div translate="no">` may hold Markdown, between blank lines."""
        name, depth = "", 0
        last_ends = {end[1].lower(): end.start() for end in _END_TAG.finditer(self.source.text)}
        for block in self._blocks:
            if not depth:
                yield block
            tags = _HTML_TAG.finditer(self.source.text, *block.span)
            for found in tags if block.kind == "HtmlBlock" else ():
                tag = read_tag(self.source.text, Range(*found.span()))
                if depth and tag.name == name and not tag.is_self_closing:
                    depth += -1 if tag.is_closing else 1
                elif not (depth or tag.is_closing or tag.is_self_closing):
                    is_kept = keeps_content(tag, self._context.source_language)
                    is_closed = is_kept and last_ends.get(tag.name, 0) >= found.end()
                    name, depth = tag.name, int(is_closed)

    def _title(self, span: Range) -> Edit:
        """It has no escapes, so the characters that could end it become look-alikes."""
        ends = {'"': "”", "]": "］"}.get(self.source.text[span.end : span.end + 1])
        table = {ord(self.source.text[span.end]): ends} if ends else {}
        line = self.source.line_at(span.start)
        edit = text_edit(line, span, self.source[span], lambda text: text.translate(table))
        return edit._replace(units=[unit._replace(segment=unit.text) for unit in edit.units])

    def _prose(self, block: Block) -> Edit:
        source, line = self.source, self.source.line_at(block.span.start)
        check_depth(source, [*block.nodes, *block.images.values()])
        trees = [block.nodes, *(image.children for image in block.images.values())]
        proses = [Prose(source, nodes, block.breaks) for nodes in trees]
        tags = {
            span: EditedDocument(source, edits, span)
            for span, tag in block.tags
            if (
                edits := [
                    text_edit(line, tag.places[name].assignment, tag.attributes[name], assigning)
                    for name in translatable_attributes(tag.name, tag.attributes)
                    if not tag.attributes[name].startswith("{")  # an expression of MDX
                ]
            )
        }

        def write(*translations: SegmentTranslation) -> Replacement | None:
            remaining = iter(translations)
            nodes, *descriptions = translated = [prose.translated(remaining) for prose in proses]
            new_tags = {
                s: tag.render([*islice(remaining, len(tag.units))]) for s, tag in tags.items()
            }
            if translated == trees and all(source[s] == tag for s, tag in new_tags.items()):
                return None
            images = dict(zip(block.images, descriptions, strict=True))
            text = Writer(source, block, self._dialect, new_tags).write(nodes, images)
            if text is None:
                self._context.warn(line, _UNSAFE)
                return None
            if text.startswith(('"', "'", "(")) and "]:" in self._line_above(block):
                text = "\\" + text  # it would be the title of that link definition
            return [text]

        units = [unit for prose in proses for unit in prose.units]
        return Edit(block.span, units + [u for tag in tags.values() for u in tag.units], write)

    def _html(self, block: Block) -> Edit:
        source, line = self.source, self.source.line_at(block.span.start)
        span = Range(block.span.start, block.span.start + len(source[block.span].rstrip("\n")))
        line_break = re.compile(rf"\n(?:[ \t]*> ?){{{block.quote_depth}}}")  # `>` is not HTML
        first_break = line_break.search(source[span])
        original = line_break.sub("\n", source[span])
        unchanged = Edit(span, [], lambda: None)
        if not re.match(r"\s*<(?:/?[A-Za-z]|!--)", original):
            return unchanged
        try:
            fragment = replace(self._context, name="", target_language=None)
            page = html.parse(Source(original), fragment)
        except MalformedError as error:  # a block may end anywhere, even inside a tag
            self._context.warn(line, f"HTML left untranslated: {error.problem}")
            return unchanged

        def write(*translations: SegmentTranslation) -> Replacement | None:
            text = page.render(translations)
            if text == original:
                return None
            if _is_one_html_block(text):
                return [text.replace("\n", first_break[0]) if first_break else text]
            self._context.warn(line, _UNSAFE)
            return None

        return Edit(span, [unit._replace(line=line + unit.line - 1) for unit in page.units], write)

    def _line_above(self, block: Block) -> str:
        line, offset_of = self.source.line_at(block.span.start), self.source.offset_of
        if line == 1 or block.kind == "TableCell":
            return ""
        return self.source[Range(offset_of(line - 1, 0), offset_of(line, 0))]


def _is_one_html_block(text: str) -> bool:
    blocks = Reader(Source(text)).blocks()
    return [(block.kind, block.span.end) for block in blocks] == [("HtmlBlock", len(text))]
