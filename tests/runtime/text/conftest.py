import zlib
from dataclasses import replace

import numpy as np
import pytest
from tests.support.played import finished, played_engine

from beamlet.engine.alignment import AttentionMap
from beamlet.engine.tokenizers import load_tokenizer
from beamlet.models.store import open_bundle
from beamlet.ranges import Range
from beamlet.text.routes import Route


def letters(text):
    return [Range(place, place + 1) for place in range(len(text))]


def random_attention(read, written):
    """Sharp and senseless, with a piece for each character."""
    chooser = np.random.default_rng(zlib.crc32(f"{read}|{written}".encode()))
    return AttentionMap(
        chooser.random((len(written), len(read))) ** 30, letters(read), letters(written)
    )


@pytest.fixture(scope="session")
def through():
    """Runs the text layer around `write`, a function that plays the model.

    `attend` plays its attention: by default, it has none.
    """
    bundle = open_bundle(None)
    tokenizer = load_tokenizer(bundle)
    manifest = replace(bundle.manifest, sentence_length=32)

    def translate(
        write,
        text,
        manifest=manifest,
        retry=None,
        attend=None,
        tokenizer=tokenizer,
        languages=None,
        **options,
    ):
        if languages:
            source, target = languages.split()
            manifest = replace(manifest, source_language=source, target_language=target)

        engine = played_engine(write, manifest, tokenizer, retry, attend)
        return finished(Route([engine], **options).follow(text))

    def seen(text, **options):
        """What the model is given to read."""
        read = []
        translate(lambda source: read.append(source) or source, text, retry=str, **options)
        return read

    def with_placeholders(*placeholders):
        spec = replace(bundle.manifest.tokenizer, placeholders=placeholders)
        return replace(bundle.manifest, tokenizer=spec)

    translate.with_sentence_length = lambda pieces: replace(manifest, sentence_length=pieces)
    translate.manifest, translate.seen = bundle.manifest, seen
    translate.with_placeholders, translate.random_attention = with_placeholders, random_attention
    return translate
