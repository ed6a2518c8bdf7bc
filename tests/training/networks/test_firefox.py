import pytest
import torch
from tests.support import marian

from beamlet.marian.folder import read_folder
from beamlet_training.networks.firefox import FirefoxNetwork

SOURCE = torch.tensor([[280, 270, 290, 265, 0], [275, 0, 9, 9, 9]])
LENGTHS = torch.tensor([5, 2])
PREVIOUS = torch.tensor([[0, 281, 282, 283], [0, 291, 292, 293]])
ALL = torch.ones(2, 4, dtype=torch.bool)


@pytest.fixture(params=[False, True], ids=["one vocabulary", "two"])
def network(request, tmp_path):
    folder = marian.write_folder(tmp_path, two_vocabularies=request.param)
    return FirefoxNetwork.of(read_folder(folder))


def test_steps_of_one_sentence_equal_teacher_forcing_in_a_padded_batch(network):
    forced = network(SOURCE, LENGTHS, PREVIOUS, ALL)[4:]
    sources, states = network.start(SOURCE[1:, :2], LENGTHS[1:])
    for step, expected in enumerate(forced):
        features, states = network.advance(PREVIOUS[1:, step, None], sources, states)
        torch.testing.assert_close(network.projection(features)[0, 0], expected)


def test_training_reaches_every_weight_and_learns_a_batch(network):
    optimizer, targets = torch.optim.Adam(network.parameters(), 1e-2), PREVIOUS.roll(-1, 1).ravel()
    for _ in range(25):
        optimizer.zero_grad()
        logits = network(SOURCE, LENGTHS, PREVIOUS, ALL)
        torch.nn.functional.cross_entropy(logits, targets).backward()
        optimizer.step()
    assert all(weight.grad is not None for weight in network.parameters())
    assert logits.argmax(-1).tolist() == targets.tolist()
    assert network.projection.weight is network.target_embedding.weight
