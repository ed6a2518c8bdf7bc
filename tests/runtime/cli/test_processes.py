import pytest
from tests.support import tiny

from beamlet.driver import processes


@pytest.fixture
def shared_out(monkeypatch):
    """Two cores count as many, and ten lines as a large job."""
    monkeypatch.setattr(processes, "CORES_PER_PROCESS", 1)
    monkeypatch.setattr(processes, "LEAST_TEXTS", 10)
    done, share = [], processes.ProcessTranslator._shared_out

    def noted(*arguments):
        done.append(results := share(*arguments))
        return results

    monkeypatch.setattr(processes.ProcessTranslator, "_shared_out", noted)
    return done


def test_several_processes_write_what_one_does(cli, shared_out, tmp_path):
    (path := tmp_path / "a.txt").write_text(
        "\n".join(["I like this <b>car</b>.", *tiny.sentences(14)])
    )
    (terms := tmp_path / "terms.tsv").write_text("car\tbagnole\n")
    one, two = (cli("translate", path, "--glossary", terms, "--threads", n) for n in (1, 2))
    assert (one.stdout, len(shared_out)) == (two.stdout, 1)
    assert "bagnole" in two.stdout


def test_an_error_still_names_its_line(cli, shared_out, tmp_path):
    (path := tmp_path / "a.txt").write_text("Yes.\n" * 11 + "word " * 2000)
    assert "line 12" in cli("translate", path, "--raw", "--threads", 2).stderr
