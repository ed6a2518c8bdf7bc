"""Many clients of `beamlet serve --http` on loopback, each sending one sentence at a time.

Compares their throughput with one `translate_batch`, checks every answer against that, and follows
the server's memory. Linux only, since it reads that from /proc.
"""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path

import click

from beamlet import Translator
from beamlet.io.corpora import read_pairs

MAX_REQUESTS = 1_000_000
PATIENCE_SECONDS = 60  # past the planned end
MEMORY_READINGS = 6


def megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) * 1024 / 1e6


@contextmanager
def serving(*flags):
    command = [sys.executable, "-m", "beamlet", "serve", "--http", "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            if not (line := server.stderr.readline()).startswith("Listening"):
                raise click.ClickException(line)
            yield server.pid, int(line.rpartition(":")[2])
        finally:
            server.kill()


async def client(port, pair, work, deadline, log):
    """Bare sockets, because the clients take their time from the same cores as the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        for text, expected in work:
            if (start := time.perf_counter()) > deadline:
                break
            body = json.dumps({"q": text, **pair}).encode()
            writer.write(
                b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
                b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
            )
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            answer = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            is_right = json.loads(answer) == {"translatedText": expected}
            log.append((time.perf_counter() - start, is_right))


async def load(server, pair, expected, clients, seconds):
    """Returns each request's (seconds, is_right), the requests a second, and the memory."""
    (pid, port), log, memory = server, [], []
    work, start = islice(cycle(expected.items()), MAX_REQUESTS), time.perf_counter()
    async with asyncio.timeout(seconds + PATIENCE_SECONDS), asyncio.TaskGroup() as group:
        for _ in range(clients):
            group.create_task(client(port, pair, work, start + seconds, log))
        for _ in range(MEMORY_READINGS):
            await asyncio.sleep(seconds / MEMORY_READINGS)
            memory.append(megabytes(pid))
    return log, len(log) / (time.perf_counter() - start), memory


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(path_type=Path))
@click.option("-m", "--model", default="bundled")
@click.option("--threads", type=int)
@click.option("--clients", default=32, type=click.IntRange(1, 128))
@click.option("--seconds", default=60, type=click.IntRange(1, 600))
@click.option("--sentences", default=2000, help="How many different ones to take from the corpus.")
def main(corpus, model, threads, clients, seconds, sentences):
    texts = list(dict.fromkeys(source for source, _ in read_pairs(corpus)))
    texts = texts[:: max(len(texts) // sentences, 1)][:sentences]
    with Translator(model, threads=threads, cache=False) as translator:
        pair = {"source": translator.source_language, "target": translator.target_language}
        translator.translate_batch(texts[:100])
        start = time.perf_counter()
        results = translator.translate_batch(texts)
        batch_rate = len(texts) / (time.perf_counter() - start)
    expected = {text: result.text for text, result in zip(texts, results, strict=True)}
    with serving("-m", model, *(["--threads", str(threads)] if threads else [])) as server:
        asyncio.run(load(server, pair, expected, clients, seconds / 10))  # to warm up
        log, rate, memory = asyncio.run(load(server, pair, expected, clients, seconds))

    percentiles = statistics.quantiles([1000 * taken for taken, _ in log], n=100)
    wrong = sum(not is_right for _, is_right in log)
    click.echo(f"translate_batch: {batch_rate:.0f} sentences a second")
    click.echo(f"{clients} clients: {rate:.0f} a second, {rate / batch_rate:.0%} of that")
    click.echo(f"median {percentiles[49]:.0f} ms, 99th percentile {percentiles[98]:.0f} ms")
    click.echo(f"{len(log)} answers, of which {wrong} differ from the library's")
    click.echo(f"memory through the run: {', '.join(f'{size:.1f}' for size in memory)} MB")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
