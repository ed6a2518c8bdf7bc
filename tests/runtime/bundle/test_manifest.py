import json
from dataclasses import dataclass, fields, replace

from beamlet.bundle import Manifest, StateSpec, TokenizerSpec
from beamlet.search import SearchOptions
from beamlet.search.protocol import TargetIds

MANIFEST = Manifest(
    name="sample",
    family="any",
    task="translation",
    tokenizer=TokenizerSpec("marian", (1,), (2,), "say: ", {"fr": 3}, ("X1",)),
    max_source_length=40,
    sentence_length=20,
    target=TargetIds(9, 1, 2, (3, 4), 5, True, 30),
    search=SearchOptions(2, 0.5, 1, 3, 30, 2.0, 4, "beam-full"),
    source_language="en",
    target_language="fr",
    licence="MIT",
    precision="int8",
    shortlist=7,
    labels=("a", "b"),
    alignment_heads=((1, 0), (1, 2)),
    states=(StateSpec("keys", "cache", 2, 8),),
    files={"weights.bin": "00"},
)


def test_every_field_of_a_manifest_comes_back():
    assert all(getattr(MANIFEST, field.name) != field.default for field in fields(Manifest))
    assert Manifest.from_json(MANIFEST.to_json()) == MANIFEST


def test_format_3_is_written_as_it_always_was():
    """The checksum covers every stored name and value."""
    stored = json.loads(MANIFEST.to_json())
    assert (stored["format_version"], stored["checksum"][:16]) == (3, "c96010317aa30a17")


def test_a_new_field_in_the_search_does_not_reach_the_file():
    @dataclass(frozen=True)
    class Ids(TargetIds):
        added: int = 0

    @dataclass(frozen=True)
    class Options(SearchOptions):
        added: int = 0

    target, search = Ids(**vars(MANIFEST.target)), Options(**vars(MANIFEST.search))
    assert replace(MANIFEST, target=target, search=search).to_json() == MANIFEST.to_json()


def test_languages_are_read_as_bcp_47():
    stored = replace(MANIFEST, source_language="eng", target_language="zh_hant").to_json()
    read = Manifest.from_json(stored)
    assert (read.source_language, read.target_language) == ("en", "zh-Hant")
