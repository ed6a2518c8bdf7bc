import json
import random
import shutil
import subprocess
import sys

import pytest
from tests.support import tiny

from beamlet.bundle import Bundle
from beamlet.evaluation.metrics import Scorer
from beamlet.models.store import bundled_model

PAIRS = (
    "I am hungry.\tJ'ai faim.\nI do not know where he has put his new car.\tJe ne sais pas où.\n"
)
CHINESE = "我 你 他 喜欢 看见 猫 狗 学校 今天 很 大 的 了 。"


def write(path, lines):
    path.write_text("".join(line + "\n" for line in lines), "utf-8")
    return path


def noisy(lines, seed, separator=" ", share=0.15):
    chooser = random.Random(seed)
    return [separator.join(w for w in line.split() if chooser.random() > share) for line in lines]


def official(*arguments):
    command = [sys.executable, "-m", "sacrebleu", *map(str, arguments), "-m", "bleu", "chrf"]
    return subprocess.check_output([*command, "-w", "10"], stderr=subprocess.DEVNULL, text=True)


@pytest.mark.parametrize(
    ("words", "separator", "versions", "flags"),
    [(tiny.FRENCH, " ", 1, ()), (tiny.FRENCH, " ", 2, ()), (CHINESE, "", 1, ("-l", "en-zh"))],
    ids=["one reference", "two references", "Chinese"],
)
def test_scores_equal_the_sacrebleu_commands(cli, tmp_path, words, separator, versions, flags):
    lines = tiny.sentences(40, words=words)
    output, *references = (
        write(tmp_path / f"{n}.txt", noisy(lines, n, separator)) for n in range(versions + 1)
    )
    printed = cli("evaluate", "-t", output, *(f"-r{path}" for path in references), "--json").stdout
    (ours,) = json.loads(printed)["systems"]
    theirs = json.loads(official(*references, "-i", output, "--confidence", *flags))
    for name, expected in zip(("bleu", "chrf"), theirs, strict=True):
        assert round(ours[name]["score"], 10) == expected["score"] > 20
        assert ours[name]["signature"] == expected["signature"]
        assert ours[name]["confidence"] == pytest.approx(expected["confidence_var"])


def test_precisions_are_clipped(cli, tmp_path):
    output = write(tmp_path / "output", ["the the the"])
    reference = write(tmp_path / "reference", ["the cat is on the mat"])
    printed = " ".join(cli("evaluate", "-t", output, "-r", reference).stdout.split())
    assert "1-gram precision 66.7 (2/3)" in printed
    assert "brevity penalty 0.368" in printed


def test_unequal_line_counts_give_both(cli, tmp_path):
    result = cli("evaluate", "-t", write(tmp_path / "a", "xyz"), "-r", write(tmp_path / "b", "xy"))
    assert result.exit_code == 1
    assert "has 3 lines but" in result.stderr
    assert result.stderr.endswith("has 2\n")


def test_the_paired_test_tells_a_real_gap_from_chance(cli, tmp_path):
    lines = tiny.sentences(60)
    reference, first = write(tmp_path / "r", lines), write(tmp_path / "a", noisy(lines, 1))

    def p_value(other):
        second = write(tmp_path / "b", other)
        printed = cli("evaluate", "-r", reference, "-t", first, "-t", second, "--json").stdout
        return json.loads(printed)["p_values"]["bleu"]

    assert p_value(noisy(lines, 2, share=0.5)) < 0.01
    assert p_value(noisy(lines, 1)[:30] + noisy(lines, 2)[30:]) > 0.05
    assert p_value(noisy(lines, 1)) == 1


def test_a_bundle_is_scored_by_length_and_plotted(cli, tmp_path):
    (tmp_path / "dev.tsv").write_text(PAIRS, "utf-8")
    printed = cli("evaluate", tmp_path / "dev.tsv", "--plot", tmp_path / "p.png", "--json").stdout
    (system,) = json.loads(printed)["systems"]
    assert [(band["words"], band["lines"]) for band in system["by_length"]] == [
        ("1-5", 1),
        ("11-20", 1),
    ]
    assert system["words_per_second"] > 0
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweep_can_store_its_best(cli, tmp_path):
    (tmp_path / "dev.tsv").write_text(PAIRS, "utf-8")
    model = shutil.copytree(bundled_model(), tmp_path / "model")
    grid = ("--beam-sizes", "1,3", "--length-penalties", "0.1,2", "--plot", tmp_path / "p.svg")
    printed = cli(
        "evaluate", tmp_path / "dev.tsv", "-m", model, "--sweep", *grid, "--store", "--json"
    )
    results, stored = json.loads(printed.stdout), Bundle(model).manifest.search
    assert [row["beam_size"] for row in results["sweep"]] == [1, 3, 3]
    best = results["best"]
    assert best["bleu"] == max(row["bleu"] for row in results["sweep"])
    assert (stored.beam_size, stored.length_penalty) == (best["beam_size"], best["length_penalty"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-t out -r dev.tsv", "a tab in every line"),
        ("dev.tsv -r out", "a tab in every line"),
        ("dev.tsv -t out", "has 2 pairs, without its header and empty rows"),
        ("dev.tsv --beam-sizes 1,2", "need --sweep"),
        ("dev.tsv --sweep --beam-sizes 1;2", "'1;2' is not a valid integer"),
    ],
)
def test_a_mix_up_is_refused(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dev.tsv").write_text(PAIRS + "\n", "utf-8")
    write(tmp_path / "out", "xyz")
    result = cli("evaluate", *arguments.split())
    assert result.exit_code != 0
    assert message in result.stderr


def test_a_corpus_where_some_resamples_score_zero():
    references = ["One two three four.", "Five."]
    report = Scorer([references], "13a").report([references[0], "ж"])
    assert [round(report[name]["confidence"]) for name in ("bleu", "chrf")] == [50, 50]
