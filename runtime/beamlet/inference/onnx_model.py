"""A bundle's encoder and decoder, as a model for the search."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
from onnxruntime import OrtValue

from beamlet.bundle import ATTENTION, DECODER, ENCODER, READER, SHORTLIST, Bundle
from beamlet.inference.decoding import CompactDecoding, FixedDecoding
from beamlet.inference.kv_cache import Cache, Spares
from beamlet.inference.sessions import Device, Session, open_session
from beamlet.inference.watching import WatchedDecoding
from beamlet.search.finished import fill_gaps
from beamlet.search.protocol import Floats, Ints

# Vector kernels sum a row's last few values in another order than the rest. With whole vectors
# only, padding adds exact zeros, and a sentence gets the same bits in any batch.
_PADDING_MULTIPLE = 8
_ENCODER_PIECES = 256  # at a time, so that their activations stay in the processor's caches


def pad_sources(sources: Sequence[Sequence[int]]) -> dict[str, Ints]:
    """The inputs of an encoder graph."""
    lengths = np.array([len(source) for source in sources], np.int64)
    width = -(-lengths.max() // _PADDING_MULTIPLE) * _PADDING_MULTIPLE
    padded = np.zeros((len(sources), width), np.int64)
    padded[np.arange(width) < lengths[:, None]] = np.concatenate(sources)
    return {"source": padded, "lengths": lengths}


class OnnxModel:
    """Safe to share between threads: all that changes lives in a batch's `Decoding`."""

    def __init__(self, bundle: Bundle, device: Device = "cpu", threads: int = 1) -> None:
        assert bundle.manifest.target is not None
        self.target_ids = bundle.manifest.target
        self._states = bundle.manifest.states
        self._spares = Spares()
        self._device = device
        self._encoder = open_session(bundle, ENCODER, device, threads)
        self._decoder = open_session(bundle, DECODER, device, threads)
        self._open_reader = cache(partial(open_session, bundle, READER, device, threads))
        has_shortlist = SHORTLIST in bundle.manifest.files
        self._shortlist = (
            open_session(bundle, SHORTLIST, device, threads) if has_shortlist else None
        )
        self._alignment_heads = self._find_alignment_heads(bundle.manifest.alignment_heads)

    def encode(
        self, sources: Sequence[Sequence[int]], max_beam: int, max_steps: int
    ) -> CompactDecoding | FixedDecoding:
        return self._encode(sources, max_beam, max_steps, self._decoder)

    def _encode(
        self, sources: Sequence[Sequence[int]], max_beam: int, max_steps: int, decoder: Session
    ) -> CompactDecoding | FixedDecoding:
        if self._device != "cpu":
            return self.encode_in_fixed_rows(sources, max_beam, max_steps, decoder)
        inputs = pad_sources(sources)
        count, width = inputs["source"].shape
        caches = [state for state in self._states if state.role == "cache"]
        likely_steps = min(max_steps, width + _PADDING_MULTIPLE)
        cache = Cache(caches, count, likely_steps, self._spares) if caches else None
        encoded = self._encode_in_parts(inputs)
        if self._shortlist:  # not in parts: it pads every list to the batch's longest
            found = self._shortlist.run(None, inputs)
            encoded.update(zip(self._shortlist.output_names, found, strict=True))
        return CompactDecoding(decoder, self._states, encoded, count, cache)

    def encode_in_fixed_rows(
        self,
        sources: Sequence[Sequence[int]],
        max_beam: int,
        max_steps: int,
        decoder: Session | None = None,
    ) -> CompactDecoding | FixedDecoding:
        inputs, encoded = pad_sources(sources), dict[str, OrtValue]()
        for session in filter(None, (self._encoder, self._shortlist)):
            binding = session.io_binding()
            for name, array in inputs.items():
                binding.bind_cpu_input(name, array)
            for name in session.output_names:
                binding.bind_output(name, self._device)
            session.run_with_iobinding(binding)
            encoded |= dict(zip(session.output_names, binding.get_outputs(), strict=True))
        shape = (len(sources), max_beam, max_steps)
        return FixedDecoding(decoder or self._decoder, self._states, encoded, shape, self._device)

    def watched(
        self, decoding: CompactDecoding | FixedDecoding, sentences: int, with_features: bool
    ) -> WatchedDecoding:
        return WatchedDecoding(decoding, sentences, self._alignment_heads, with_features)

    def attention(
        self,
        sources: Sequence[Sequence[int]],
        outputs: Sequence[Sequence[int]],
        checkpoint: Callable[[], None] | None = None,
    ) -> Sequence[Floats | None]:
        """For each pair, [output, source]: where the trusted heads look as the decoder writes.

        A model without attention gives None.
        """
        if not self._alignment_heads:
            return [None] * len(sources)
        return [weights for _, weights in self.read(sources, outputs, checkpoint, False)]

    def read(
        self,
        sources: Sequence[Sequence[int]],
        outputs: Sequence[Sequence[int]],
        checkpoint: Callable[[], None] | None = None,
        with_features: bool = True,
    ) -> list[tuple[Floats, Floats | None]]:
        """The decoder's features [output, width] and attention as it is made to write `outputs`."""
        lengths = np.array([len(output) for output in outputs])
        decoder = self._open_reader() if with_features else self._decoder
        encoded = self._encode(sources, 1, int(lengths.max()), decoder)
        encoded.stepper.skip_normaliser()
        decoding = self.watched(encoded, len(sources), with_features)
        fed = np.full((len(sources), lengths.max()), self.target_ids.start)
        for row, output in enumerate(outputs):
            fed[row, 1 : len(output)] = output[:-1]
        live, features = np.arange(len(sources)), np.empty((*fed.shape, 0), np.float32)
        for step in range(lengths.max()):
            if checkpoint:
                checkpoint()
            tokens = fed[live, step, None]
            decoding.step(tokens, 1, tokens[:, :, None][:, :, :0])
            if with_features:
                if not step:
                    features = np.empty((*fed.shape, decoding.features.shape[2]), np.float32)
                features[live, step] = decoding.features[:, 0]
            if (goes_on := lengths[live] > step + 1).any():
                rows = fill_gaps(goes_on)
                live = live[rows]
                decoding.select(rows, np.zeros((len(rows), 1), np.int64))
        maps = decoding.attention_of([*enumerate(outputs)]) if self._alignment_heads else None
        return [
            (features[row, : lengths[row]], maps[row][:, : len(source)].copy() if maps else None)
            for row, source in enumerate(sources)
        ]

    def _find_alignment_heads(self, trusted: Sequence[tuple[int, int]]) -> dict[str, Ints | slice]:
        """For each of the decoder's attention outputs, the heads to use: by default, all."""
        if not trusted:
            names = self._decoder.output_names
            return {name: slice(None) for name in names if name.startswith(ATTENTION)}
        layers, heads = np.array(trusted).T
        return {f"{ATTENTION}{layer}": heads[layers == layer] for layer in layers}

    def _encode_in_parts(self, inputs: dict[str, Ints]) -> dict[str, np.ndarray]:
        source, lengths = inputs["source"], inputs["lengths"]
        count = min(len(source), -(-source.size // _ENCODER_PIECES))
        parts = [
            self._encoder.run(None, {"source": source[rows], "lengths": lengths[rows]})
            for rows in np.array_split(np.arange(len(source)), count)
        ]
        outputs = map(np.concatenate, zip(*parts, strict=True)) if count > 1 else parts[0]
        return dict(zip(self._encoder.output_names, outputs, strict=True))
