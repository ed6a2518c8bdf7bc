"""How many of a real model's lines hold a piece that Beamlet's shortlist would forbid.

VOCABULARY and LEXICON are Mozilla's files. LINES is a TSV of sources and what the model wrote.
"""

from pathlib import Path

import click
from sentencepiece import SentencePieceProcessor

from beamlet.marian.binary import read_file, read_lexicon
from beamlet_export.graph.shortlist import from_lexicon

FILE = click.Path(path_type=Path, exists=True, dir_okay=False)


@click.command(help=__doc__)
@click.argument("vocabulary", type=FILE)
@click.argument("lexicon", type=FILE)
@click.argument("lines", type=FILE)
def main(vocabulary: Path, lexicon: Path, lines: Path) -> None:
    pieces = SentencePieceProcessor(model_proto=read_file(vocabulary))
    lists = read_lexicon(lexicon, len(pieces), len(pieces)).with_copies()
    shortlist = from_lexicon(lists, len(pieces))
    pairs = [line.split("\t")[:2] for line in read_file(lines).decode().splitlines()]
    lacking, own = 0, 0
    for source, written in pairs:
        allowed = set(shortlist.allowed([*pieces.encode(source), pieces.eos_id()]))
        lacking += not allowed.issuperset(pieces.encode(written))
        own += len(allowed) - shortlist.always
    print(
        f"{lacking} of {len(pairs)} lines lack a piece ({lacking / len(pairs):.1%}), with "
        f"{shortlist.always:,} common pieces and {own / len(pairs):.0f} of a sentence's own"
    )


if __name__ == "__main__":
    main()
