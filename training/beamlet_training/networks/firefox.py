"""The network of Firefox's models: a Transformer encoder, and a decoder with SSRU cells.

It is the reference for their ONNX graphs, and has the same calls as `Seq2Seq`. Every sublayer is
`norm(x + f(x))`. The SSRU is from Kim et al. (2019), "From Research to Production and Back".
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, scaled_dot_product_attention

from beamlet.marian.folder import FirefoxModel
from beamlet.marian.shape import NORM_EPSILON, Shape
from beamlet_training.networks.cells import State
from beamlet_training.networks.decoder import Source
from beamlet_training.networks.seq2seq import Embedding


class _Sublayer(nn.Module):
    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(shape.width, NORM_EPSILON)
        self.dropout = nn.Dropout(dropout)

    def add_and_norm(self, stream: Tensor, update: Tensor) -> Tensor:
        normed: Tensor = self.norm(stream + self.dropout(update))
        return normed


class Attention(_Sublayer):
    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__(shape, dropout)
        self.heads = shape.heads
        self.query = nn.Linear(shape.width, shape.width)
        self.key = nn.Linear(shape.width, shape.width)
        self.value = nn.Linear(shape.width, shape.width)
        self.output = nn.Linear(shape.width, shape.width)

    def prepare(self, memory: Tensor, is_real: Tensor) -> Source:
        """Keys and values [batch, heads, source, size], and the mask [batch, 1, 1, source]."""
        keys, values = self._split(self.key(memory)), self._split(self.value(memory))
        return keys, values, is_real[:, None, None]

    def forward(self, stream: Tensor, source: Source) -> Tensor:
        keys, values, mask = source
        queries = self._split(self.query(stream))
        # On a CPU, this kernel's backward pass is several times slower in bfloat16.
        with torch.autocast("cpu", enabled=False):
            context = scaled_dot_product_attention(
                queries.float(), keys.float(), values.float(), mask
            )
        return self.add_and_norm(stream, self.output(context.transpose(1, 2).flatten(2)))

    def alignment(self, stream: Tensor, source: Source) -> Tensor:
        """The first head's log-probabilities [batch, target, source]."""
        keys, _, mask = source
        queries = self._split(self.query(stream))
        scores: Tensor = queries[:, 0] @ keys[:, 0].mT / keys.shape[-1] ** 0.5
        # Padding gets a finite score, since -inf would put NaN into a KL divergence.
        return scores.float().masked_fill(~mask[:, 0], -1e4).log_softmax(-1)

    def _split(self, rows: Tensor) -> Tensor:
        return rows.view(*rows.shape[:2], self.heads, -1).transpose(1, 2)


class FeedForward(_Sublayer):
    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__(shape, dropout)
        self.expand = nn.Linear(shape.width, shape.feed_forward)
        self.contract = nn.Linear(shape.feed_forward, shape.width)

    def forward(self, stream: Tensor) -> Tensor:
        return self.add_and_norm(stream, self.contract(self.expand(stream).relu()))


class Ssru(_Sublayer):
    """Its products do not read the state, so only a weighted average runs step by step."""

    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__(shape, dropout)
        self.candidate = nn.Linear(shape.width, shape.width, bias=False)
        self.forget = nn.Linear(shape.width, shape.width)

    def forward(self, stream: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Advance `memory` [batch, width] over `stream` [batch, time, width]."""
        gates = self.forget(stream).sigmoid()
        additions = (1 - gates) * self.candidate(stream)
        memories = []
        for gate, addition in zip(gates.unbind(1), additions.unbind(1), strict=True):
            memory = gate * memory + addition
            memories.append(memory)
        return self.add_and_norm(stream, torch.stack(memories, 1).relu()), memory


class EncoderLayer(nn.Module):
    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__()
        self.attention = Attention(shape, dropout)
        self.feed_forward = FeedForward(shape, dropout)

    def forward(self, stream: Tensor, is_real: Tensor) -> Tensor:
        stream = self.attention(stream, self.attention.prepare(stream, is_real))
        encoded: Tensor = self.feed_forward(stream)
        return encoded


class DecoderLayer(nn.Module):
    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__()
        self.cell = Ssru(shape, dropout)
        self.attention = Attention(shape, dropout)
        self.feed_forward = FeedForward(shape, dropout)

    def forward(self, stream: Tensor, source: Source, memory: Tensor) -> tuple[Tensor, Tensor]:
        stream, memory = self.cell(stream, memory)
        return self.feed_forward(self.attention(stream, source)), memory


class FirefoxNetwork(nn.Module):
    def __init__(self, shape: Shape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
        self.target_embedding = Embedding(shape.target_pieces, shape.width)
        self.source_embedding = self.target_embedding
        if not shape.shares_embeddings:
            self.source_embedding = Embedding(shape.source_pieces, shape.width)
        self.encoder = nn.ModuleList(
            EncoderLayer(shape, dropout) for _ in range(shape.encoder_layers)
        )
        self.decoder = nn.ModuleList(
            DecoderLayer(shape, dropout) for _ in range(shape.decoder_layers)
        )
        self.projection = nn.Linear(shape.width, shape.target_pieces)
        self.projection.weight = self.target_embedding.weight
        self.dropout = nn.Dropout(dropout)
        # Post-norm layers train stably only if each sublayer begins close to the identity.
        for name, weight in self.named_parameters():
            if name.endswith(("output.weight", "contract.weight")):
                weight.data *= 0.1

    @classmethod
    def of(cls, model: FirefoxModel, dropout: float = 0.0) -> "FirefoxNetwork":
        network = cls(model.shape, dropout)
        network.load_state_dict({name: torch.tensor(w) for name, w in model.weights.items()})
        return network

    def start(self, source: Tensor, lengths: Tensor) -> tuple[list[Source], list[State]]:
        """Encode the ids [batch, time], and begin the decoder.

        The first state counts each row's steps, and the others are the cells' memories.
        """
        positions = torch.arange(source.shape[1], device=source.device)
        is_real = positions < lengths[:, None]
        stream = self._add_positions(self.source_embedding(source), positions)
        for layer in self.encoder:
            stream = layer(stream, is_real)
        sources = [layer.attention.prepare(stream, is_real) for layer in self.decoder]  # type: ignore[operator, union-attr]
        memory = torch.zeros_like(stream[:, 0])
        return sources, [(torch.zeros_like(lengths),), *[(memory,)] * len(self.decoder)]

    def advance(
        self, previous: Tensor, sources: list[Source], states: list[State]
    ) -> tuple[Tensor, list[State]]:
        """Read target ids [batch, time]; return the features that predict each next one.

        The first step of all reads a zero vector, whatever its id.
        """
        (steps,), *memories = states
        positions = steps[:, None] + torch.arange(previous.shape[1], device=previous.device)
        embedded = self.target_embedding(previous) * (positions > 0)[:, :, None]
        stream = self._add_positions(embedded, positions)
        new_states: list[State] = [(steps + previous.shape[1],)]
        for layer, source, (memory,) in zip(self.decoder, sources, memories, strict=True):
            stream, memory = layer(stream, source, memory)
            new_states.append((memory,))
        return stream, new_states

    def forward(
        self,
        source: Tensor,
        lengths: Tensor,
        previous: Tensor,
        wanted: Tensor,
        pieces: Tensor | None = None,
    ) -> Tensor:
        """Teacher forcing: logits [positions, vocabulary] where `wanted` [batch, time] is true.

        Given the ids of some `pieces`, only those are scored.
        """
        features, _ = self.advance(previous, *self.start(source, lengths))
        if pieces is not None:
            weight, bias = (p.index_select(0, pieces) for p in self.projection.parameters())
            return linear(features[wanted], weight, bias)
        logits: Tensor = self.projection(features[wanted])
        return logits

    def _add_positions(self, embedded: Tensor, positions: Tensor) -> Tensor:
        half = self.shape.width // 2
        exponents = torch.arange(half, dtype=torch.float64) / (half - 1)
        angles = positions[..., None] * (10_000**-exponents).to(embedded.device, torch.float32)
        signal = torch.cat([angles.sin(), angles.cos()], dim=-1)
        stream: Tensor = self.dropout(embedded + signal.to(embedded.dtype))
        return stream
