"""Text to ids and back, in the way that a bundle's model was trained."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property

from sentencepiece import SentencePieceProcessor

from beamlet.bundle import GRAPHS, WEIGHTS, Bundle, TokenizerSpec
from beamlet.errors import BundleError
from beamlet.languages.writing_systems import is_spaced

SENTENCEPIECE = "sentencepiece.model"
SOURCE_PIECES, TARGET_PIECES = "source.spm", "target.spm"
SOURCE_IDS, TARGET_IDS = "vocab.json", "target_vocab.json"
TOKENIZERS = "tokenizer.json"

WORD_START = "▁"


class Tokenizer(ABC):
    """Encodes without special ids, and decodes without writing them."""

    unknown_id: int  # in the target vocabulary

    @abstractmethod
    def encode_source(self, text: str) -> list[int]: ...

    @abstractmethod
    def encode_target(self, text: str) -> list[int]: ...

    @abstractmethod
    def decode(self, ids: Sequence[int]) -> str: ...

    @abstractmethod
    def piece(self, target_id: int) -> str: ...

    @abstractmethod
    def find_piece(self, piece: str) -> int | None:
        """The target id of a piece."""

    @abstractmethod
    def reads(self, text: str) -> bool:
        """Whether the model has source pieces of its own for every character."""

    def source_piece(self, source_id: int) -> str:
        return self.piece(source_id)

    def writes(self, text: str) -> bool:
        """Whether the model can write exactly this."""
        return self.decode(self.encode_target(text)) == text

    def fuses(self, first_id: int, second_id: int) -> bool:
        """Whether two target pieces in a row are parts of one word."""
        ends, continues = self._word_edges
        if first_id not in ends:
            ends[first_id] = is_spaced(self.decode([first_id])[-1:])
        if ends[first_id] and second_id not in continues:
            second = self.decode([first_id, second_id]).removeprefix(self.decode([first_id]))
            continues[second_id] = is_spaced(second[:1])
        return ends[first_id] and continues[second_id]

    @cached_property
    def _word_edges(self) -> tuple[dict[int, bool], dict[int, bool]]:
        """For the pieces met so far: whether each ends in a letter, and would join onto one."""
        return {}, {}

    def source_to_target(self, count: int) -> list[int]:
        """For each source id, the target id of the same piece; `count` is how many those are."""
        return list(range(count))


def load_tokenizer(bundle: Bundle) -> Tokenizer:
    names = set(bundle.manifest.files) - {*GRAPHS, WEIGHTS}
    return make_tokenizer(bundle.manifest.tokenizer, {name: bundle.read(name) for name in names})


def make_tokenizer(spec: TokenizerSpec, files: Mapping[str, bytes]) -> Tokenizer:
    match spec.kind:
        case "sentencepiece":
            return _SentencePiece(files[SENTENCEPIECE])
        case "sentencepiece-pair":
            return _SentencePiece(files[SOURCE_PIECES], files[TARGET_PIECES])
        case "marian":
            return _Marian(files)
        case "tokenizers":
            return _ByteLevel(files)


class _SentencePiece(Tokenizer):
    """One model for both languages, or one for each. Its ids are the network's."""

    def __init__(self, source: bytes, target: bytes | None = None) -> None:
        self._source = SentencePieceProcessor(model_proto=source)
        self._target = SentencePieceProcessor(model_proto=target) if target else self._source
        self._size = self._target.vocab_size()  # T5 has more ids than pieces
        self.unknown_id = self._target.unk_id()
        # Filled as pieces and characters are met: a call into the library costs more than a lookup.
        self._pieces: dict[int, str] = {}
        self._readable: set[str] = set()

    def encode_source(self, text: str) -> list[int]:
        return list(self._source.encode(text))

    def encode_target(self, text: str) -> list[int]:
        return list(self._target.encode(text))

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._target.decode([i for i in ids if i < self._size and i != self.unknown_id]))

    def piece(self, target_id: int) -> str:
        if target_id not in self._pieces:
            self._pieces[target_id] = _piece(self._target, target_id)
        return self._pieces[target_id]

    def source_piece(self, source_id: int) -> str:
        return _piece(self._source, source_id)

    def find_piece(self, piece: str) -> int | None:
        found: int = self._target.piece_to_id(piece)
        return found if self.piece(found) == piece else None

    def reads(self, text: str) -> bool:
        if self._readable.issuperset(text):
            return True
        new = set(text) - self._readable
        self._readable |= {c for c in new if _has_pieces(self._source, c)}
        return self._readable >= new or _has_pieces(self._source, text)  # accents may combine

    def writes(self, text: str) -> bool:
        return _has_pieces(self._target, text) and super().writes(text)

    def source_to_target(self, count: int) -> list[int]:
        if self._source is self._target:
            return list(range(count))
        pieces = map(self.source_piece, range(max(count, self._source.vocab_size())))
        return [self._target.piece_to_id(piece) for piece in pieces]


def _piece(model: SentencePieceProcessor, piece_id: int) -> str:
    return model.id_to_piece(piece_id) if piece_id < model.vocab_size() else f"<{piece_id}>"


def _has_pieces(model: SentencePieceProcessor, text: str) -> bool:
    # Bytes spell any character, but a model has seen too few of them to copy one.
    return not any(model.is_unknown(i) or model.is_byte(i) for i in model.encode(text))


class _Marian(Tokenizer):
    """SentencePiece cuts the text, but the ids come from tables of their own."""

    _SPECIAL = ("<unk>", "</s>", "<pad>")

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._source = SentencePieceProcessor(model_proto=files[SOURCE_PIECES])
        self._target = SentencePieceProcessor(model_proto=files[TARGET_PIECES])
        self._source_ids: dict[str, int] = json.loads(files[SOURCE_IDS])
        self._target_ids: dict[str, int] = self._source_ids
        if TARGET_IDS in files:
            self._target_ids = json.loads(files[TARGET_IDS])
        self._pieces: dict[int, str] = {
            target_id: piece for piece, target_id in self._target_ids.items()
        }
        self._source_pieces: dict[int, str] = {i: piece for piece, i in self._source_ids.items()}
        self.unknown_id = self._target_ids["<unk>"]

    def encode_source(self, text: str) -> list[int]:
        unknown = self._source_ids["<unk>"]
        return [
            self._source_ids.get(piece, unknown)
            for piece in self._source.encode(text, out_type=str)
        ]

    def encode_target(self, text: str) -> list[int]:
        pieces = self._target.encode(text, out_type=str)
        return [self._target_ids.get(piece, self.unknown_id) for piece in pieces]

    def decode(self, ids: Sequence[int]) -> str:
        pieces = [piece for piece in map(self.piece, ids) if piece not in self._SPECIAL]
        return "".join(pieces).replace(WORD_START, " ").strip()

    def piece(self, target_id: int) -> str:
        return self._pieces.get(target_id, "<unk>")

    def source_piece(self, source_id: int) -> str:
        return self._source_pieces[source_id]

    def find_piece(self, piece: str) -> int | None:
        return self._target_ids.get(piece)

    def reads(self, text: str) -> bool:
        return self._source_ids["<unk>"] not in self.encode_source(text)

    def source_to_target(self, count: int) -> list[int]:
        table = [self.unknown_id] * max(count, max(self._source_ids.values()) + 1)
        for piece, source_id in self._source_ids.items():
            table[source_id] = self._target_ids.get(piece, self.unknown_id)
        return table


class _ByteLevel(Tokenizer):
    """BART's byte-level BPE."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        try:
            import tokenizers
        except ImportError as error:
            raise BundleError(
                "this model needs the tokenizers library: pip install tokenizers"
            ) from error
        self._model = tokenizers.Tokenizer.from_buffer(files[TOKENIZERS])
        self._model.encode_special_tokens = True  # a user's "</s>" is text
        self.unknown_id = self._model.token_to_id("<unk>") or 0

    def encode_source(self, text: str) -> list[int]:
        return list(self._model.encode(text, add_special_tokens=False).ids)

    def encode_target(self, text: str) -> list[int]:
        return self.encode_source(text)

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._model.decode(list(ids))).strip()

    def piece(self, target_id: int) -> str:
        return self._model.id_to_token(target_id) or f"<{target_id}>"

    def find_piece(self, piece: str) -> int | None:
        found: int | None = self._model.token_to_id(piece)
        return found

    def reads(self, text: str) -> bool:
        return True
