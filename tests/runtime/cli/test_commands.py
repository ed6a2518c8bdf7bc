import codecs
import json
import os
import signal
import subprocess
import sys
import time

import pytest
from tests.support.tools import BEAMLET, beamlet

HUNGRY, FAIM = "I am hungry.", "J'ai faim."
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes")


def start(*arguments, **pipes):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | pipes
    return subprocess.Popen([*BEAMLET, *map(str, arguments)], **pipes)


@pytest.mark.parametrize("mode", [(), ("--raw",), ("--jsonl",)])
def test_n_lines_in_give_n_lines_out(cli, mode):
    lines = [HUNGRY, "", "  ", "One\u2028two.", "One\ftwo.", "One\0two.", "One\rtwo\x85.", HUNGRY]
    printed = cli("translate", *mode, stdin="\n".join(lines).encode()).stdout_bytes.decode()
    found = printed.removesuffix("\n").split("\n")
    if "--jsonl" in mode:
        found = [json.loads(line)["text"] for line in printed.splitlines()]
    assert (len(found), found[:3], found[-1]) == (len(lines), [FAIM, "", "  "], FAIM)


@pytest.mark.parametrize(
    ("data", "flags"),
    [
        (codecs.BOM_UTF8 + "Zoë is here.\nI am hungry.\n".encode(), ()),
        ("Zoë is here.\r\nI am hungry.\r\n".encode(), ()),
        ("Zoë is here.\nI am hungry.".encode("utf-16"), ()),
        (codecs.BOM_UTF16_BE + "Zoë is here.\nI am hungry.".encode("utf-16-be"), ()),
        ("Zoë is here.\nI am hungry.".encode("cp1252"), ("--encoding", "latin-1")),
    ],
)
def test_files_as_people_save_them_read_alike(cli, data, flags):
    clean = cli("translate", stdin="Zoë is here.\nI am hungry.\n".encode()).stdout_bytes
    assert cli("translate", *flags, stdin=data).stdout_bytes == clean
    assert "Zoë".encode() in clean


def test_only_a_terminal_is_told_of_a_better_model_than_the_default(cli, monkeypatch):
    assert cli("translate", stdin=HUNGRY).stderr == ""

    monkeypatch.setattr("beamlet.cli.reporting.is_watched", lambda: True)
    result = cli("translate", stdin=HUNGRY)
    assert result.stdout == f"{FAIM}\n"
    assert result.stderr.count("beamlet models add en-fr") == 1
    assert "models add" not in cli("translate", "-m", "bundled", stdin=HUNGRY).stderr


def test_jsonl_has_scores_alternatives_and_warnings(cli):
    result = json.loads(cli("translate", "--jsonl", "--n-best", 3, stdin=HUNGRY).stdout)
    assert (result["text"], result["warnings"], len(result["alternatives"])) == (FAIM, [], 2)
    assert result["alternatives"][0]["score"] < result["score"] < 0


def test_warnings_are_summed_up_with_line_numbers_and_strict_fails(cli):
    text = f"\n{HUNGRY}\n{HUNGRY}\n"
    relaxed = cli("translate", "--max-length", 2, stdin=text)
    assert relaxed.exit_code == 0
    assert "lines 2, 3: the length limit was reached" in relaxed.stderr
    strict = cli("translate", "--max-length", 2, "--strict", stdin=text)
    assert (strict.exit_code, strict.stdout) == (3, relaxed.stdout)
    assert cli("translate", "--strict", stdin=text).exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ((), b"ok\ncaf\xe9\n", "line 2: byte 0xE9 is not valid utf-8; name the file's encoding"),
        (("--encoding", "klingon"), b"", "unknown encoding"),
        (("--beam-size", 0), b"", "beam_size must be"),
        (("--beam-size", "many"), b"", "not a valid integer"),
        (("--threads", -1), b"", "threads must be"),
        (("--n-best", 2), b"", "needs --jsonl"),
        (("--alignments",), b"", "needs --jsonl"),
        (("--reflow", "--jsonl"), b"", "leave out --reflow"),
        (("-m", "no/such/bundle"), b"", "there is no bundle"),
        (("no-such-file.txt",), b"", "cannot read no-such-file.txt"),
        (("-o", "no/such/folder/out.txt"), b"", "cannot write"),
        (("a.txt", "b.txt"), b"", "need an output folder"),
        (("--raw",), b"\n" + b"cat " * 2000 + b"\n", "line 2: the text has"),
        ((), b"ok\n" + b"x" * 1_000_001, "line 2: longer than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line_and_a_failing_exit(cli, arguments, stdin, message):
    result = cli("translate", *arguments, stdin=stdin)
    assert result.exit_code != 0
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


def test_a_file_can_be_translated_onto_itself(cli, tmp_path):
    path = tmp_path / "Zoë 模型" / "text.txt"
    path.parent.mkdir()
    path.write_text(HUNGRY + "\n")
    path.chmod(0o640)
    assert cli("translate", path, "-o", path).exit_code == 0
    assert (path.read_text(), list(path.parent.iterdir())) == (FAIM + "\n", [path])
    assert os.name != "posix" or path.stat().st_mode & 0o777 == 0o640


def test_a_late_error_leaves_the_old_output(cli, tmp_path):
    output = tmp_path / "out.txt"
    output.write_text("old")
    assert cli("translate", "-o", output, stdin=(b"-" * 999 + b"\n") * 300 + b"\xff").exit_code == 1
    assert (output.read_text(), list(tmp_path.iterdir())) == ("old", [output])


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_old_output(number, tmp_path):
    output = tmp_path / "out.txt"
    output.write_text("old")
    with start("translate", "-o", output) as process:
        process.stdin.write(b"Hello.\n")
        process.stdin.flush()
        deadline = time.monotonic() + 60
        while not any(path.stat().st_size for path in tmp_path.glob(".*")):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (128 + number, b"")
    assert (output.read_text(), list(tmp_path.iterdir())) == ("old", [output])


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_one_line_and_leaves_the_old_output(tmp_path):
    import resource

    output = tmp_path / "out.txt"
    output.write_text("old")
    run = beamlet(
        *("translate", "-o", output),
        stdin=b"---\n" * 1000,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (run.returncode, run.stderr.count(b"\n")) == (1, 1)
    assert (output.read_text(), list(tmp_path.iterdir())) == ("old", [output])
    with open("/dev/full", "wb") as full, start("translate", stdout=full) as process:  # noqa: PTH123
        _, errors = process.communicate(b"---\n")
    assert errors == b"Error: cannot write the standard output: No space left on device\n"


@posix_only
def test_the_standard_output_by_name_is_not_replaced(tmp_path):
    log = tmp_path / "log"
    log.write_text("before\n")
    with log.open("ab") as file, start("translate", "-o", "/dev/stdout", stdout=file) as process:
        process.communicate(b"---\n")
    assert log.read_text() == "before\n---\n"


def test_a_lone_line_is_answered_at_once_and_a_closed_pipe_ends_quietly():
    with start("translate") as process:
        for line, expected in (("", ""), (HUNGRY, FAIM)):
            process.stdin.write(line.encode() + b"\n")
            process.stdin.flush()
            assert process.stdout.readline().decode() == expected + "\n"
        process.stdout.close()
        process.stdin.write(b"Hello.\n")
        process.stdin.close()
        assert (process.wait(60), process.stderr.read()) == (141, b"")


def test_a_glossary_file_is_enforced(cli, tmp_path):
    path = tmp_path / "terms.csv"
    path.write_bytes(codecs.BOM_UTF8 + b"Source;Target\r\ncar;bagnole\r\n\r\n")
    assert "bagnole" in cli("translate", "--glossary", path, stdin="My car is red.").stdout


def test_score_rates_each_pair(cli, tmp_path):
    path = tmp_path / "pairs.tsv"
    path.write_text(f"{HUNGRY}\t{FAIM}\n{HUNGRY}\tIl pleut.\n")
    right, wrong = map(json.loads, cli("score", path).stdout.splitlines())
    assert wrong["score"] < right["score"]


def test_info_describes_a_bundle_and_the_providers(cli, tiny_bundle):
    printed = cli("info", tiny_bundle).stdout
    assert all(word in printed for word in ("t5", "int8", "de", "CPUExecutionProvider"))


def test_a_missing_extra_prints_the_line_that_installs_it():
    code = "import sys; sys.modules['torch'] = None; from beamlet.cli import main; main(['train'])"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.returncode == 1
    assert run.stderr.endswith('pip install ".[train]"\n')
