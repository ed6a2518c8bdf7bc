"""CommonMark, with GitHub's extensions: only prose, link text and image descriptions change."""

import re
from collections import Counter
from collections.abc import Iterator

import regex

from beamlet.documents.document import Context, Document, MalformedError
from beamlet.documents.editing.edits import Edit, EditedDocument, Replacement
from beamlet.documents.editing.inline import Opaque, Text
from beamlet.documents.editing.prose import Prose, check_depth, walk
from beamlet.documents.editing.source import Source
from beamlet.documents.formats import html
from beamlet.documents.formats.markdown.dialects import end_of_front_matter
from beamlet.documents.formats.markdown.reading import Block, Reader
from beamlet.documents.formats.markdown.writing import Writer
from beamlet.ranges import Range

MAX_MARKUP_CHARACTERS = 1_000_000  # each may become a node, which takes far more memory than text

_UNSAFE = "left untranslated, since the translation would have changed the markup"


def parse(source: Source, context: Context) -> Document[str]:
    if sum(map(source.text.count, "\n*_~`[]<>|&\\$")) > MAX_MARKUP_CHARACTERS:
        limit = f"{MAX_MARKUP_CHARACTERS:,}"
        raise MalformedError(
            None, f"more line ends and markup characters than the limit of {limit}"
        )
    reader = Reader(source, end_of_front_matter(source.text))
    blocks = list(reader.blocks())
    labels = reader.defined_labels()
    anchors = {span: name for span, name in _anchors(source, blocks) if name in reader.anchors}
    edits = [
        _html_edit(source, block, context)
        if block.kind == "HtmlBlock"
        else _prose_edit(source, block, context, labels, anchors.get(block.span))
        for block in blocks
    ]
    return EditedDocument(source, [edit for edit in edits if edit and edit.units])


def _prose_edit(
    source: Source, block: Block, context: Context, labels: set[str], anchor: str | None
) -> Edit:
    check_depth(source, [*block.nodes, *block.images.values()])
    trees = [block.nodes, *(image.children for image in block.images.values())]
    proses = [Prose(source, nodes, block.breaks) for nodes in trees]

    def write(*translations: str) -> Replacement | None:
        remaining = iter(translations)
        nodes, *descriptions = translated = [prose.translated(remaining) for prose in proses]
        if translated == trees:
            return None
        images = dict(zip(block.images, descriptions, strict=True))
        text = Writer(source, block, labels).write(nodes, images)
        if text is None:
            context.warn(source.line_at(block.span.start), _UNSAFE)
            return None
        if text.startswith(('"', "'", "(")) and "]:" in _line_above(source, block):
            text = "\\" + text  # it would be the title of that link definition
        return [f'<a id="{anchor}"></a>' if anchor else "", text]

    return Edit(block.span, [unit for prose in proses for unit in prose.units], write)


def _html_edit(source: Source, block: Block, context: Context) -> Edit | None:
    line = source.line_at(block.span.start)
    line_break = re.compile(rf"\n(?!\Z)(?:[ \t]*> ?){{{block.quote_depth}}}")  # `>` is not HTML
    first_break = line_break.search(source[block.span])
    original = line_break.sub("\n", source[block.span])
    if not re.match(r"\s*<(?:/?[A-Za-z]|!--)", original):
        return None
    try:
        page = html.parse(Source(original), Context(context.source_language))
    except MalformedError as error:  # a block may end anywhere, even inside a tag
        context.warn(line, f"HTML left untranslated: {error.problem}")
        return None

    def write(*translations: str) -> Replacement | None:
        text = page.render(translations)
        if text == original:
            return None
        if _is_one_html_block(text):
            return [re.sub(r"\n(?!\Z)", first_break[0], text) if first_break else text]
        context.warn(line, _UNSAFE)
        return None

    return Edit(block.span, [u._replace(line=line + u.line - 1) for u in page.units], write)


def _is_one_html_block(text: str) -> bool:
    blocks = Reader(Source(text)).blocks()
    return [(block.kind, block.span.end) for block in blocks] == [("HtmlBlock", len(text))]


def _line_above(source: Source, block: Block) -> str:
    line = source.line_at(block.span.start)
    if line == 1 or block.kind == "TableCell":
        return ""
    return source[Range(source.offset_of(line - 1, 0), source.offset_of(line, 0))]


def _anchors(source: Source, blocks: list[Block]) -> Iterator[tuple[Range, str]]:
    """The name that GitHub gives to each heading, and that its translation would lose."""
    seen: Counter[str] = Counter()
    for block in blocks:
        if block.kind == "Heading" and "{#" not in source[block.span]:
            text = "".join(
                node.text if isinstance(node, Text) else source[node.span]
                for node in walk(block.nodes)
                if isinstance(node, Text)
                or (isinstance(node, Opaque) and source[node.span].startswith("`"))
            )
            name = regex.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield block.span, f"{name}-{seen[name]}" if seen[name] else name
            seen[name] += 1
