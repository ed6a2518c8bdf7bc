"""The real text layer, around a function that plays the model."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

from beamlet.engine.engine import Output
from beamlet.engine.tokenizers import load_tokenizer
from beamlet.models.store import open_bundle
from beamlet.search import SearchOptions
from beamlet.text.routes import Route


@cache
def bundled():
    bundle = open_bundle(None)
    return bundle.manifest, load_tokenizer(bundle)


def played_engine(write, manifest, tokenizer, retry=None, attend=None):
    def run(writer, sentences):
        yield None
        return [[Output(writer(sentence.text).strip(), (), False)] for sentence in sentences]

    def align(pairs):
        yield None
        return [attend and attend(given.text, found.text) for given, found in pairs]

    return SimpleNamespace(
        manifest=manifest,
        tokenizer=tokenizer,
        options=SearchOptions(),
        can_be_steered=False,
        translate=lambda sentences: run(write, sentences),
        retry=lambda sentences, fault: run(retry or write, sentences),
        align=align,
    )


def finished(job):
    try:
        while True:
            next(job)
    except StopIteration as end:
        return end.value


class PlayedTranslator:
    """As much of a Translator as documents need. `read` lists what the model was given."""

    detects_language = chooses_models = False

    def __init__(self, write=str.upper, source="en", target="fr"):
        manifest, tokenizer = bundled()
        manifest = replace(manifest, source_language=source, target_language=target)
        self._languages, self.read = (source, target), []
        self._engine = played_engine(
            lambda text: self.read.append(text) or write(text), manifest, tokenizer
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        pass

    def languages_of(self, options):
        return self._languages

    def translate_segments(self, texts, languages=(), memory=None, protect=(), **options):
        route = Route([self._engine], protect=protect, memory=memory)
        return [finished(route.follow(text)) for text in texts]
