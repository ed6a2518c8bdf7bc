"""The names by which links find a heading, and which its translation would lose."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Iterator

import regex

from beamlet.documents.editing.inline import Opaque, Text
from beamlet.documents.editing.prose import walk
from beamlet.documents.editing.source import Source
from beamlet.documents.formats.markdown.reading import Block
from beamlet.ranges import Range


def heading_anchors(
    source: Source, blocks: Iterable[Block], linked: Container[str]
) -> Iterator[tuple[Range, str]]:
    """The markup that keeps each heading's linked names, as GitHub and MkDocs make them."""
    seen: Counter[tuple[str, str]] = Counter()
    for block in blocks:
        if block.kind != "Heading" or re.search(r"\{:? ?#", source[block.span]):
            continue
        text, names = _words(source, block).lower().strip(), []
        in_ascii = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
        on_github = regex.sub(r"[^\w -]", "", text).replace(" ", "-")
        in_mkdocs = re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", in_ascii).strip())
        for name, joint in ((on_github, "-"), (in_mkdocs, "_")):
            names.append(f"{name}{joint}{seen[name, joint]}" if seen[name, joint] else name)
            seen[name, joint] += 1
        if wanted := [name for name in dict.fromkeys(names) if name and name in linked]:
            yield block.span, "".join(f'<a id="{name}"></a>' for name in wanted)


def _words(source: Source, block: Block) -> str:
    return "".join(
        node.text if isinstance(node, Text) else source[node.span]
        for node in walk(block.nodes)
        if isinstance(node, Text) or (isinstance(node, Opaque) and source[node.span][:1] == "`")
    )
