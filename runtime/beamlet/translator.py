"""The public API."""

import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from functools import cache, partial
from itertools import islice, repeat
from threading import Event
from typing import Any, Self, Unpack

from beamlet.engine.calls import Call, Job
from beamlet.engine.calls import ProgressCallback as ProgressCallback
from beamlet.engine.engine import Engine
from beamlet.engine.loaded_model import LoadedModel
from beamlet.engine.workers import Workers, shared_workers, thread_count
from beamlet.errors import BeamletError, InputError, OptionError
from beamlet.io.decoding import check_texts
from beamlet.languages.codes import AUTO, ENGLISH, normalise_stored
from beamlet.languages.detection import SURE_ENOUGH, detect_language
from beamlet.models.router import Leg, LentRouter, Router
from beamlet.options import Options, for_first_leg, given_options, language_tag, search_options
from beamlet.results import Translation
from beamlet.text.detected import translate_detected
from beamlet.text.memory.suitability import check_languages, notice_old_bundle
from beamlet.text.pipeline import as_translation
from beamlet.text.routes import Route
from beamlet.text.segment import Segment, SegmentTranslation

WINDOW = 2048  # texts that a stream sorts by length at a time
_FIRST_WINDOW = 16

_MakeJob = Callable[[str], Job[Translation]]
_MakeSegmentJob = Callable[[str | Segment], Job[SegmentTranslation]]


class Translator:
    """One or more models, ready to translate. Any number of threads may use one at once.

    `path` is a bundle's folder or file, or an installed model's name. Without it, `source` and
    `target` choose among the installed models, and `source` may be "auto". With none of the three,
    it is the bundled English to French model.

    `device` is "cpu", "cuda" or "auto". Translators share one worker for each core, unless they
    are given `threads` of their own, or other `workers` to share. Recent sentences are not
    translated twice, unless `cache` is false.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        source: str | None = None,
        target: str | None = None,
        threads: int | None = None,
        device: str = "cpu",
        workers: Workers | None = None,
        cache: bool = True,
    ) -> None:
        if workers and threads is not None:
            raise OptionError("give either threads or workers, which have their own thread count")
        cores = workers.threads if workers else thread_count(threads)
        self._router = Router(path, source, target, device, cores, cache)
        if source is not None or target is not None:
            self._job_maker({})  # loads the route, or says what is missing
        if self._router.uses_gpu:
            self._join(Workers(1))  # one batch at a time fills a GPU
        else:
            self._join(workers or (Workers(threads) if threads else shared_workers(cores)))

        found = self._router.default.path if path is not None and self._router.default else None
        threads = cores if workers else threads
        self._reopen = partial(
            type(self),
            found,
            source=source,
            target=target,
            threads=threads,
            device=device,
            cache=cache,
        )

    @property
    def source_language(self) -> str | None:
        """None if it is unknown, or is detected for each text."""
        if self._router.default:
            return self._router.default.manifest.source_language
        return None if self.detects_language else self._router.source

    @property
    def target_language(self) -> str | None:
        if self._router.default and self._router.target is None:
            return self._router.default.manifest.target_language
        return normalise_stored(self._router.target)

    @property
    def detects_language(self) -> bool:
        return self._router.languages(None, None)[0] == AUTO

    @property
    def chooses_models(self) -> bool:
        """False if it was given one model's path."""
        return not self._router.is_fixed

    def detect(self, text: str) -> str | None:
        """The language of a text, if it is clear. Among look-alikes, an installed one wins."""
        found = detect_language(check_texts([text])[0], prefer=self.sources_for(None))
        return found.language if found and found.confidence >= SURE_ENOUGH else None

    def translate(self, text: str, **options: Unpack[Options]) -> Translation:
        return self.translate_batch([text], **options)[0]

    def translate_batch(
        self,
        texts: Iterable[str],
        *,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **options: Unpack[Options],
    ) -> list[Translation]:
        """One result for each text, in order.

        `progress` is called on this thread with the share that is done. Once `cancel` is set,
        the work stops within a decoder step and CancelledError is raised.
        """
        jobs = map(self._job_maker(options), check_texts(texts))
        return self._workers.run(Call(self._owner, cancel), jobs, progress)

    def translate_segments(
        self,
        texts: Sequence[Segment | str],
        languages: Sequence[str | None] = (),
        *,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **options: Unpack[Options],
    ) -> list[SegmentTranslation]:
        """As `translate_batch`, for the file formats. `languages` gives each text's own source."""
        jobs = self._segment_jobs(texts, languages, options)
        return self._workers.run(Call(self._owner, cancel), jobs, progress)

    def submit_segments(
        self,
        texts: Sequence[Segment | str],
        languages: Sequence[str | None] = (),
        defaults_for: Callable[[str], Mapping[str, Any]] = lambda language: {},
        **options: Unpack[Options],
    ) -> Future[list[SegmentTranslation]]:
        """`defaults_for` gives more options for the texts in one of `languages`."""
        jobs = self._segment_jobs(texts, languages, options, defaults_for)
        return self._workers.submit(Call(self._owner), jobs)

    def languages_of(self, options: Mapping[str, Any]) -> tuple[str | None, str | None]:
        """The source and the target of a call with these options, where they are known."""
        source = options.get("source_language") or self.source_language
        target = options.get("to") or self.target_language
        source = None if source is None or str(source).lower() == AUTO else str(source)
        return normalise_stored(source), normalise_stored(target and str(target))

    def sources_for(self, target: str | None) -> list[str]:
        """The languages from which it can reach `target`."""
        return self._router.sources_for(target or self.target_language or ENGLISH)

    def translate_iter(
        self, texts: Iterable[str], *, cancel: Event | None = None, **options: Unpack[Options]
    ) -> Iterator[Translation]:
        """Results in order, in bounded memory. It reads ahead by a window that starts small."""
        if isinstance(texts, str):
            check_texts(texts)
        return self._stream(self._job_maker(options), iter(texts), cancel)

    def submit(self, text: str, **options: Unpack[Options]) -> Future[Translation]:
        """Translate in the background. The future's `cancel()` works until it has its result."""
        job = _checking(self._job_maker(options), text)
        return self._workers.submit(Call(self._owner, is_single=True), [job])

    def submit_batch(
        self, texts: Iterable[str], **options: Unpack[Options]
    ) -> Future[list[Translation]]:
        """As `submit`, for several texts."""
        jobs = map(self._job_maker(options), check_texts(texts))
        return self._workers.submit(Call(self._owner), jobs)

    def score(
        self,
        pairs: Iterable[tuple[str, str]],
        *,
        length_penalty: float | None = None,
        to: str | None = None,
    ) -> list[Translation]:
        """How likely the model finds each (source, translation), both taken as they are."""
        pairs = list(pairs)
        if any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
            raise InputError("expected a list of (source, translation) pairs")
        check_texts([text for pair in pairs for text in pair])
        given = given_options({"length_penalty": length_penalty, "to": to})
        source, target = self._router.languages(None, to)
        engines = [] if source == AUTO else self._route(given, source, target).engines
        if len(engines) != 1:
            raise OptionError("scoring needs one model that translates between the two languages")
        (engine,) = engines
        jobs = (engine.score(*pair) for pair in pairs)
        outputs = self._workers.run(Call(self._owner), jobs, None)
        return [as_translation(o, engine.options.length_penalty).for_string() for o in outputs]

    def close(self) -> None:
        """Cancel what is running, and free the model's memory and threads."""
        self._workers.close(self._owner)
        self._router.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Callable[[], "Translator"], tuple[()]]:
        """Pickles as its settings: the other side opens the same path."""
        return self._reopen, ()

    def _join(self, workers: Workers) -> None:
        self._workers = workers
        self._owner = object()  # in place of `self`, which the workers must not keep alive
        workers.admit(self._owner)
        weakref.finalize(self, workers.release, self._owner)

    def _segment_jobs(
        self,
        texts: Sequence[Segment | str],
        languages: Sequence[str | None],
        options: Mapping[str, Any],
        defaults_for: Callable[[str], Mapping[str, Any]] = lambda language: {},
    ) -> list[Job[SegmentTranslation]]:
        check_texts([text if isinstance(text, str) else text.text for text in texts])
        makers = {
            code: self._segment_job_maker(
                {**defaults_for(code), **options, "source_language": code} if code else options
            )
            for code in {*languages} or {None}
        }
        return [
            makers[code](text) for text, code in zip(texts, languages or repeat(None), strict=False)
        ]

    def _job_maker(self, options: Mapping[str, Any]) -> _MakeJob:
        """Checks the options now, for jobs that run later."""
        return partial(_for_string, self._segment_job_maker(options))

    def _segment_job_maker(self, options: Mapping[str, Any]) -> _MakeSegmentJob:
        given = given_options(options)
        check_texts([given.get("prefix", "")])
        source, target = self._router.languages(given.get("source_language"), given.get("to"))
        if source != AUTO:
            return self._route(given, source, target).translate
        assert target
        route_from = cache(partial(self._route, given, target=target))
        candidates = self._router.sources_for(target)
        return partial(translate_detected, candidates=candidates, route_from=route_from)

    def _route(self, given: Mapping[str, Any], source: str | None, target: str | None) -> Route:
        legs = self._router.route(source, target)
        engines = [_engine(leg, for_first_leg(given)) for leg in legs[:-1]]
        engines += [_engine(leg, given) for leg in legs[-1:]]
        summarises = any(engine.manifest.task != "translation" for engine in engines)
        is_raw = given.get("raw", False) or summarises
        for name in ("glossary", "memory"):
            if is_raw and name in given:
                raise OptionError(f"a {name} works neither with raw nor with a summarisation model")
        if (memory := given.get("memory")) and engines:
            is_chosen = (given.get("source_language") or self._router.source) != AUTO
            first, last = engines[0].manifest, engines[-1].manifest
            check_languages(
                memory, first.source_language if is_chosen else None, target or last.target_language
            )
            notice_old_bundle(memory, engines[-1])
        prefix, alignments = given.get("prefix", ""), given.get("alignments", False)
        protect = given.get("protect", ())
        return Route(engines, prefix, given.get("glossary"), is_raw, alignments, protect, memory)

    def _stream(
        self, make_job: _MakeJob, texts: Iterator[str], cancel: Event | None
    ) -> Iterator[Translation]:
        size, done = _FIRST_WINDOW, 0
        while window := list(islice(texts, size)):
            try:
                jobs = map(make_job, check_texts(window))
                yield from self._workers.run(Call(self._owner, cancel), jobs, None)
            except BeamletError as error:
                if error.index is not None:
                    error.locate(done + error.index, done + len(window))
                raise
            size, done = min(2 * size, WINDOW), done + len(window)


class BorrowingTranslator(Translator):
    """Over models that are loaded already. Not a part of the public API.

    It costs next to nothing to make. Closing it cancels its work, and leaves the models open.
    """

    def __init__(
        self,
        source: str,
        target: str,
        routes: Mapping[str, Sequence[LoadedModel]],
        workers: Workers,
    ) -> None:
        """`routes` has the models for each source language that it may meet."""
        self._router = LentRouter(source, target, routes)
        self._join(workers)


def _engine(leg: Leg, given: Mapping[str, Any]) -> Engine:
    manifest = leg.model.manifest
    options = search_options(given, manifest.search, leg.model.tokenizer)
    tag = language_tag(leg.target, manifest)
    return Engine(leg.model, options, tag, given.get("batch_size"), given.get("scores", True))


def _for_string(make_job: _MakeSegmentJob, text: str) -> Job[Translation]:
    return (yield from make_job(text)).for_string()


def _checking(make_job: _MakeJob, text: str) -> Job[Translation]:
    """A job that checks its own text, so that the future carries the error."""
    check_texts([text])
    return (yield from make_job(text))
