"""A trace as one HTML page, with no script and nothing to fetch. All model text is escaped."""

from collections.abc import Iterator
from html import escape
from math import exp

from beamlet.explanation.trace import Ending, Node, Trace

_COLUMN, _ROW, _BOX_WIDTH, _BOX_HEIGHT, _TOP = 168, 32, 136, 24, 26
_LABEL_CHARACTERS = 11

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; margin: 2rem; }
h1 { font-size: 1.4rem; margin: 0; } h2 { font-size: 1.1rem; margin-top: 2rem; }
.note { color: #59636e; } .result { font-size: 1.4rem; color: #0b57d0; margin: 0; }
.scroll { overflow-x: auto; } table { border-collapse: collapse; }
.ranking :is(td, th) { padding: .2rem .8rem; border-bottom: 1px solid #dde2e8; text-align: left; }
.heat td { min-width: 1.3rem; height: 1.3rem; padding: 0; border: 1px solid #eef1f4; }
.heat th { font: 12px system-ui; text-align: right; padding: 0 .3rem; white-space: nowrap; }
.heat thead th { writing-mode: vertical-rl; padding: .3rem 0; }
svg { font-size: 12px; } path { fill: none; stroke: #c3cad3; } rect { rx: 5px; stroke: #8b96a3; }
.kept { fill: #e3edfd; background: #e3edfd; } .finished { fill: #d3f2dc; background: #d3f2dc; }
.dropped { fill: #fff; stroke-dasharray: 3 2; } span.dropped { outline: 1px dashed #8b96a3; }
.winner { stroke: #0b57d0; stroke-width: 2.5; } .total { text-anchor: end; fill: #59636e; }
span { padding: 0 .4rem; border-radius: 5px; }
"""


def render_page(trace: Trace) -> str:
    options = trace.options
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Beamlet: {escape(trace.text)}</title>
<style>{_STYLE}</style>
<h1 dir="auto">{escape(trace.text)}</h1>
<p class="result" dir="auto">{escape(trace.endings[0].text)}</p>
<p class="note">{escape(trace.model_name)}, beam size {options.beam_size}, length penalty
{options.length_penalty:g}. The model got the text as it is, as with <code>--raw</code>.</p>
<h2>The beam, step by step</h2>
<p class="note">Each column ranks its candidates by total log-probability:
<span class="kept">kept</span> <span class="finished">finished</span>
<span class="dropped">dropped</span>. The blue line is the winner; ▁ starts a word.</p>
<div class="scroll">{_tree(trace)}</div>
<h2>The final ranking</h2>
<p class="note">Score = total log-probability / length<sup>{options.length_penalty:g}</sup>.</p>
{_ranking(trace.endings)}
<h2>Greedy search</h2>
{_greedy(trace)}
<h2>Attention</h2>
{_heat_map(trace)}
</html>
"""


def _tree(trace: Trace) -> str:
    corners = {
        node.ids: (2 + column * _COLUMN, _TOP + row * _ROW)
        for column, nodes in enumerate(trace.steps)
        for row, node in enumerate(nodes)
    }
    shapes = [
        f'<text x="{2 + n * _COLUMN}" y="14">step {n + 1}</text>' for n in range(len(trace.steps))
    ]
    for nodes in trace.steps:
        for node in reversed(nodes):  # the best is drawn last, on top
            shapes += _node(node, corners, node.ids == trace.endings[0].ids[: len(node.ids)])
    width, height = len(trace.steps) * _COLUMN, _TOP + max(map(len, trace.steps)) * _ROW
    return f'<svg width="{width}" height="{height}">{"".join(shapes)}</svg>'


def _node(node: Node, corners: dict[tuple[int, ...], tuple[int, int]], wins: bool) -> Iterator[str]:
    (x, y), winner, half = corners[node.ids], "winner" * wins, _BOX_HEIGHT // 2
    if node.ids[:-1]:
        left, top = corners[node.ids[:-1]]
        start, bend = left + _BOX_WIDTH, (left + _BOX_WIDTH + x) // 2
        curve = f"M{start} {top + half}C{bend} {top + half} {bend} {y + half} {x} {y + half}"
        yield f'<path class="{winner}" d="{curve}"/>'
    label = node.piece[:_LABEL_CHARACTERS] + "…" * (len(node.piece) > _LABEL_CHARACTERS)
    yield (
        f"<g><title>{escape(node.piece)}: probability {exp(node.log_prob):.3f}</title>"
        f'<rect class="{node.fate} {winner}" x="{x}" y="{y}" '
        f'width="{_BOX_WIDTH}" height="{_BOX_HEIGHT}"/>'
        f'<text x="{x + 6}" y="{y + 16}">{escape(label)}</text>'
        f'<text class="total" x="{x + _BOX_WIDTH - 6}" y="{y + 16}">{node.total:.2f}</text></g>'
    )


def _ranking(endings: list[Ending]) -> str:
    unpenalised = sorted(endings, key=lambda ending: -ending.total)
    rows = "".join(
        f'<tr><td>{rank}<td>{ending.score:.3f}<td dir="auto">{escape(ending.text)}'
        f"<td>{len(ending.ids)}<td>{ending.total:.3f}<td>{unpenalised.index(ending) + 1}"
        for rank, ending in enumerate(endings, 1)
    )
    head = "<th>Rank<th>Score<th>Translation<th>Length<th>Total<th>Rank before the penalty"
    return f'<table class="ranking"><tr>{head}{rows}</table>'


def _greedy(trace: Trace) -> str:
    greedy, best = trace.greedy, trace.endings[0]
    if greedy.ids == best.ids:
        return "<p>Taking the likeliest piece at every step gives the same translation.</p>"
    return (
        f'<p id="greedy" dir="auto">{escape(greedy.text)}</p><p class="note">Taking the likeliest '
        f"piece at every step scores {greedy.score:.3f}, against the beam's {best.score:.3f}.</p>"
    )


def _heat_map(trace: Trace) -> str:
    if trace.attention is None:
        return "<p>This model has no attention: it sees the source as one vector.</p>"
    head = "".join(f"<th>{escape(piece)}" for piece in trace.source_pieces)
    rows = "".join(
        f"<tr><th>{escape(piece)}"
        + "".join(
            f'<td style="background: rgb(11 87 208 / {weight / weights.max():.2f})" '
            f'title="{weight:.2f}">'
            for weight in weights
        )
        for piece, weights in zip(trace.output_pieces, trace.attention, strict=True)
    )
    return (
        '<p class="note">Where the decoder looked for each piece, averaged over its layers and '
        "heads. Each row is shaded against its own largest weight.</p>"
        f'<div class="scroll"><table class="heat"><thead><tr><th>{head}<tbody>{rows}</table></div>'
    )
