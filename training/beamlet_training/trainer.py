"""The training loop: steps, the learning-rate schedule, validation and checkpoints."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from beamlet.errors import BeamletError
from beamlet_training.checkpoint import BEST, LAST, Checkpoint
from beamlet_training.cluster import Cluster
from beamlet_training.dataset import Batch, Dataset
from beamlet_training.validation import validate
from beamlet_training.vocabulary import PAD, load_vocabulary


class Trainer:
    def __init__(
        self,
        start: Checkpoint,
        data: Dataset,
        dev: list[tuple[str, str]],
        folder: Path,
        cluster: Cluster,
    ) -> None:
        self._start, self._data, self._dev = start, data, dev
        self._folder, self._cluster = folder, cluster
        self._settings, self._progress = start.training, start.progress
        self._network = start.network(start.training.dropout).to(cluster.device)
        self._synced = cluster.wrap(self._network)
        parameters = list(self._network.parameters())
        self._optimizer = torch.optim.AdamW(
            [
                {"params": [p for p in parameters if p.ndim > 1]},
                {"params": [p for p in parameters if p.ndim == 1], "weight_decay": 0.0},
            ],
            betas=(0.9, 0.98),
            weight_decay=self._settings.weight_decay,
            fused=True,
        )
        for key, tensor in start.optimizer.items():
            name, _, moment = key.rpartition(".")
            parameter = self._network.get_parameter(name)
            self._optimizer.state[parameter][moment] = tensor.to(cluster.device, copy=True)

    def run(self) -> None:
        settings, progress, cluster = self._settings, self._progress, self._cluster
        began = time.monotonic() - progress.seconds
        plan = self._data.plan(settings.batch_tokens, settings.seed, progress.epoch)
        steps_per_epoch = -(-len(plan) // cluster.size)
        while (done := self._done(steps_per_epoch)) < 1:
            rows = plan[(progress.batch * cluster.size + cluster.rank) % len(plan)]
            loss = self._step(self._data.batch(rows, cluster.device), done)
            progress.step += 1
            progress.batch += 1
            if progress.batch == steps_per_epoch:
                progress.epoch, progress.batch = progress.epoch + 1, 0
                plan = self._data.plan(settings.batch_tokens, settings.seed, progress.epoch)
            progress.seconds = cluster.from_leader(time.monotonic() - began)
            if not cluster.leads:
                continue
            due = int(self._done(steps_per_epoch) * settings.validations) > progress.validations
            if due:
                self._validate()
            if due or progress.step % settings.checkpoint_steps == 0:
                self._snapshot(resumable=True).save(self._folder / LAST)
                print(f"loss {loss:.3f}", progress, flush=True)

    def _done(self, steps_per_epoch: int) -> float:
        """The share of the schedule that has passed, by whichever budget ends first."""
        epochs, minutes = self._settings.epochs, self._settings.minutes
        by_steps = self._progress.step / (epochs * steps_per_epoch) if epochs else 0.0
        return max(by_steps, self._progress.seconds / (60 * minutes) if minutes else 0.0)

    def _step(self, batch: Batch, done: float) -> float:
        settings = self._settings
        # Seeding each step spares a checkpoint from holding every process's generator.
        seeds = np.random.SeedSequence([settings.seed, self._progress.step, self._cluster.rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        for group in self._optimizer.param_groups:
            group["lr"] = settings.learning_rate * min(
                done / settings.warmup, (1 - done) / (1 - settings.warmup)
            )
        self._network.train()
        wanted = batch.target != PAD
        logits = self._synced(batch.source, batch.lengths, batch.previous, wanted)
        loss = torch.nn.functional.cross_entropy(
            logits, batch.target[wanted], label_smoothing=settings.label_smoothing
        )
        self._optimizer.zero_grad()
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(self._network.parameters(), settings.clip_norm)
        if not norm.isfinite():
            raise BeamletError("the loss is not a number")
        self._optimizer.step()
        self._progress.target_tokens += len(logits) * self._cluster.size
        return loss.item()

    def _validate(self) -> None:
        vocabulary = load_vocabulary(self._start.vocabulary)
        result = validate(self._network, vocabulary, self._dev, self._settings.max_pieces)
        print("dev", result.loss, result.bleu, result.translations[:3], flush=True)
        self._progress.validations += 1
        self._progress.since_best += 1
        if result.bleu > self._progress.best_bleu:
            self._progress.best_bleu, self._progress.since_best = result.bleu, 0
            self._snapshot(resumable=False).save(self._folder / BEST)

    def _snapshot(self, resumable: bool) -> Checkpoint:
        parameters = dict(self._network.named_parameters())
        moments = {
            f"{name}.{moment}": tensor.cpu()
            for name, parameter in parameters.items()
            for moment, tensor in self._optimizer.state[parameter].items()
            if resumable
        }
        weights = {name: parameter.detach().cpu() for name, parameter in parameters.items()}
        return replace(self._start, weights=weights, optimizer=moments)
