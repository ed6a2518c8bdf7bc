"""Many calls from many threads, with random cancellations: are results right, and memory flat?

Linux only, since it reads its memory from /proc.
"""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from beamlet import Translator
from beamlet.io.corpora import read_pairs

THREADS = 8


def megabytes():
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) * 1024 / 1e6


def hammer(translator, expected, calls, seed):
    def work(thread):
        chooser, tally = random.Random(f"{seed} {thread}"), Counter()
        for text in chooser.choices(list(expected), k=calls // THREADS):
            future = translator.submit(text)
            if chooser.random() < 0.3:
                time.sleep(chooser.random() * 0.05)
                if future.cancel():
                    tally["cancelled"] += 1
                    continue
            tally["right" if future.result() == expected[text] else "wrong"] += 1
        return tally

    with ThreadPoolExecutor(THREADS) as pool:
        return sum(pool.map(work, range(THREADS)), Counter())


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(path_type=Path))
@click.option("-m", "--model")
@click.option("--calls", default=10_000)
def main(corpus, model, calls):
    texts = [source for source, _ in read_pairs(corpus)][::5]
    translator = Translator(model, cache=False)
    unloaded = megabytes()
    expected = {text: translator.translate(text) for text in texts}
    hammer(translator, expected, calls // 10, "warm-up")
    warm = megabytes()
    tally = hammer(translator, expected, calls, "measured")
    click.echo(f"{tally['right']} right, {tally['wrong']} wrong, {tally['cancelled']} cancelled")
    click.echo(
        f"{warm:.1f} MB after warm-up, then {megabytes():.1f} MB ({megabytes() / warm - 1:+.1%})"
    )
    translator.translate(texts[0])
    before = time.process_time()
    time.sleep(2)
    click.echo(f"{1000 * (time.process_time() - before):.1f} ms of CPU in 2 idle seconds")
    translator.close()
    click.echo(f"{megabytes():.1f} MB once closed; {unloaded:.1f} MB before the model was loaded")


if __name__ == "__main__":
    main()
