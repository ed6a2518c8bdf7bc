import random
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch

from beamlet_training.checkpoint import LAST, load_checkpoint
from beamlet_training.cli import train

WORDS = {"red": "rouge", "cat": "chat", "dog": "chien", "sees": "voit", "big": "grand"}
TINY = (
    "--device cpu --width 16 --heads 2 --encoder-layers 1 --decoder-layers 1 --batch-tokens 100 "
    "--epochs 2 --validations 2 --threads 1 --no-mixed-precision"
)


def write_corpus(path, count, seed):
    generator = random.Random(seed)
    sentences = (generator.choices(list(WORDS), k=generator.randint(2, 5)) for _ in range(count))
    lines = (f"{' '.join(words)}\t{' '.join(map(WORDS.get, words))}\n" for words in sentences)
    path.write_text("".join(lines), "utf-8")


@dataclass
class Workshop:
    """A folder with two small corpora, in which to run `beamlet train` on a tiny model."""

    path: Path

    def __post_init__(self):
        write_corpus(self.path / "train.tsv", 100, seed=0)
        write_corpus(self.path / "dev.tsv", 6, seed=1)

    def arguments(self, *flags, run="run"):
        corpora = ("--train", self.path / "train.tsv", "--dev", self.path / "dev.tsv")
        return [str(part) for part in (*corpora, "-o", self.path / run, *TINY.split(), *flags)]

    def train(self, *flags, run="run"):
        train.main(self.arguments(*flags, run=run), standalone_mode=False)
        return self.last(run)

    def last(self, run="run"):
        return load_checkpoint(self.path / run / LAST)


@pytest.fixture
def workshop(tmp_path):
    return Workshop(tmp_path)


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    """The folder of an unbroken run with the workshop's defaults. Tests must not change it."""
    workshop = Workshop(tmp_path_factory.mktemp("finished"))
    workshop.train()
    return workshop.path / "run"


@pytest.fixture(autouse=True)
def seeded_on_one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(threads)
