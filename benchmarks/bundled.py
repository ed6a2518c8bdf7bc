"""The bundled model against its own PyTorch checkpoint, and its start from a cold process."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import click
import torch

from beamlet.engine.batch import in_batches
from beamlet.engine.operations import batch_size_for
from beamlet.engine.workers import thread_count
from beamlet.inference import OnnxModel
from beamlet.io.corpora import read_pairs
from beamlet.models.store import open_bundle
from beamlet.search import Request, search
from beamlet_training.checkpoint import load_checkpoint
from beamlet_training.data.vocabulary import EOS, load_vocabulary
from beamlet_training.networks.torch_model import TorchModel

CHECKPOINT = Path(__file__).parents[1] / "models" / "en-fr" / "checkpoint.safetensors"
PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
TRANSLATE = "from beamlet.cli import main\ntry: main(['translate'])\nexcept SystemExit: pass"
STARTS = {
    "import onnxruntime": "import onnxruntime",
    "beamlet translate": TRANSLATE,
}


def throughput(texts, runs):
    """Both go through the same batches and search, on a thread for each core."""
    torch.set_num_threads(1)
    bundle, checkpoint = open_bundle(None), load_checkpoint(CHECKPOINT)
    requests = [
        Request((*ids, EOS)) for ids in load_vocabulary(checkpoint.vocabulary).encode(texts)
    ]
    options = bundle.manifest.search
    batches = list(in_batches(requests, batch_size_for(bundle.manifest, options, None)))
    models = {"int8 bundle": OnnxModel(bundle), "PyTorch": TorchModel(checkpoint.network())}
    seconds = {name: [] for name in models}
    for name, model in [*models.items()] * runs:
        began = time.perf_counter()
        with ThreadPoolExecutor(thread_count(None)) as pool:
            list(pool.map(partial(search, model, options=options), batches))
        seconds[name].append(time.perf_counter() - began)
    for name, times in seconds.items():
        click.echo(f"{name:20}{len(texts) / median(times):6.0f} sentences/s")


def cold_start(runs):
    seconds, peaks = {name: [] for name in STARTS}, {}
    for name, code in [*STARTS.items()] * runs:
        began = time.perf_counter()
        printed = subprocess.check_output(
            [sys.executable, "-c", f"{code}\n{PEAK}"],
            input=b"They are watching.\n",
            env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"},
        )
        seconds[name].append(time.perf_counter() - began)
        peaks[name] = int(printed.split()[-1]) * 1024 / 1e6
    for name, times in seconds.items():
        click.echo(f"{name:20}{1000 * median(times):6.0f} ms, {peaks[name]:.0f} MB")


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(path_type=Path))
@click.option("--runs", default=3)
def main(corpus, runs):
    cold_start(3 * runs)
    throughput([source for source, _ in read_pairs(corpus)], runs)


if __name__ == "__main__":
    main()
