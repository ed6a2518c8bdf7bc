import json
import select
import signal
import subprocess
import sys

import pytest
from tests.support import tiny
from tests.support.store import relabelled_model
from tests.support.tools import BEAMLET


def exchange(cli, *requests):
    lines = (r if isinstance(r, bytes) else json.dumps(r).encode() for r in requests)
    result = cli("serve", stdin=b"\r\n".join(lines))
    assert result.exit_code == 0
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_answers_carry_their_ids_and_follow_their_options(cli):
    answers = exchange(
        cli,
        {"id": 1, "text": "You are right.", "options": {"prefix": "Tu"}},
        {"id": "b", "texts": ["I am hungry.", ""], "text": None, "cancel": None},
        {"id": 3, "text": "My car is red.", "options": {"glossary": {"car": "bagnole"}}},
    )
    by_id = {answer["id"]: answer for answer in answers}
    assert by_id[1]["result"]["text"] == "Tu as raison."
    assert [result["text"] for result in by_id["b"]["results"]] == ["J'ai faim.", ""]
    assert "bagnole" in by_id[3]["result"]["text"]


def test_a_bad_request_gets_an_error_and_the_process_goes_on(cli, monkeypatch):
    monkeypatch.setattr("beamlet.server.json_lines.MAX_REQUEST_BYTES", 5000)
    bad = [
        b"not json",
        b"\xff\xfe\xfd",
        b"[" * 4000,
        b'"' + b"x" * 12_000 + b'"',
        [1],
        {"id": 1},
        {"id": 2, "text": 5},
        {"id": "\ud800", "text": "\ud800"},
        {"id": 4, "text": "Hi.", "beam_size": 2},
        {"id": 5, "text": "Hi.", "options": {"beam_size": -1}},
        {"id": 6, "text": "Hi.", "options": {"progress": 1}},
        {"id": 7, "text": "Hi.", "options": {"glossary": {"a": 1}}},
    ]
    answers = exchange(cli, *bad, b"", {"id": "last", "text": "I am hungry."})
    errors = [answer["error"]["type"] for answer in answers if answer["id"] != "last"]
    assert (len(errors), set(errors)) == (len(bad), {"InputError", "OptionError"})
    assert [answer["result"]["text"] for answer in answers if "result" in answer] == ["J'ai faim."]


def test_a_request_can_be_cancelled(cli):
    slow = {"id": 1, "texts": tiny.sentences(300), "options": {"min_length": 200, "raw": True}}
    (answer,) = exchange(cli, slow, {"cancel": 1})
    assert (answer["id"], answer["error"]["type"]) == (1, "CancelledError")


def test_a_client_may_write_more_than_a_pipe_holds_before_it_reads():
    pipe = subprocess.PIPE
    with subprocess.Popen([*BEAMLET, "serve"], stdin=pipe, stdout=pipe, text=True) as server:
        server.stdin.writelines(json.dumps({"id": n, "text": "-" * 500}) + "\n" for n in range(600))
        server.stdin.close()
        assert sorted(json.loads(line)["id"] for line in server.stdout) == list(range(600))


@pytest.mark.skipif(sys.platform != "linux", reason="needs SIGTERM and non-blocking pipes")
@pytest.mark.parametrize(
    "line", [b"not json" + b" " * 200, json.dumps({"text": "-" * 200}).encode()]
)
def test_a_stalled_reader_pauses_the_reading_and_sigterm_still_ends_it(line):
    pipe, sent = subprocess.PIPE, 0
    with subprocess.Popen([*BEAMLET, "serve"], stdin=pipe, stdout=pipe, bufsize=0) as server:
        try:
            server.stdin.write(line + b"\n")
            assert server.stdout.readline()
            while sent < 10_000 and select.select([], [server.stdin], [], 1)[1]:
                server.stdin.write(line + b"\n")
                sent += 1
            assert sent < 10_000
            server.terminate()
            assert server.wait(20) == 128 + signal.SIGTERM
        finally:
            server.kill()


def test_each_request_may_name_its_languages(cli, store):
    relabelled_model(store / "de-en", "de", "en")
    answers = exchange(
        cli,
        {"id": 0, "text": "I am hungry.", "from": "de", "to": "en"},
        {"id": 1, "text": "I am hungry."},
        {"id": 2, "text": "I am hungry.", "from": "es", "to": "fr"},
    )
    named, default, missing = sorted(answers, key=lambda answer: answer["id"])
    assert named["result"]["text"] == default["result"]["text"] == "J'ai faim."
    assert "beamlet models add es-fr" in missing["error"]["message"]


def test_a_request_may_hold_a_document(cli):
    page = "<p>I am hungry.</p><script>I am hungry.</script>"
    requests = [{"id": n, "text": page, "format": name} for n, name in enumerate(["html", "pdf"])]
    found, refused = sorted(exchange(cli, *requests), key=lambda answer: answer["id"])
    assert found["result"]["text"] == "<p>J'ai faim.</p><script>I am hungry.</script>"
    assert "only be translated as a file" in refused["error"]["message"]


def test_a_result_has_its_score(cli):
    (answer,) = exchange(cli, {"id": 1, "text": "I am hungry."})
    assert answer["result"]["score"] < 0


def test_a_detected_language_has_its_memory(cli, tmp_path):
    text = "The weather was much better than we had expected."
    (memory := tmp_path / "memory.tsv").write_text(f"{text}\tQuel beau temps !\n")
    flags = ["--from", "auto", "--to", "fr", "--memory", f"en-fr={memory}"]
    run = cli("serve", *flags, stdin=json.dumps({"id": 1, "text": text}).encode())
    assert json.loads(run.stdout)["result"]["text"] == "Quel beau temps !"
