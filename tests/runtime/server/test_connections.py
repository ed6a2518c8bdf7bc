import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest
import requests

from beamlet.server import connections


def connect(url):
    return socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=20)


def test_a_huge_header_is_refused_before_it_has_all_arrived(url):
    with connect(url) as client:
        client.sendall(b"GET /health HTTP/1.1\r\nX: " + b"a" * connections.MAX_HEAD_BYTES)
        assert b" 431 " in client.recv(100)


@pytest.mark.parametrize("sent", [b"", b"POST /translate HTTP/1.1\r\nHost: local"])
def test_an_idle_or_half_sent_request_times_out(start, monkeypatch, sent):
    monkeypatch.setattr(connections, "HEAD_SECONDS", 0.2)
    with connect(start()) as client:
        client.sendall(sent)
        assert b" 408 " in client.recv(1000)
        assert client.recv(1000) == b""


def test_idle_connections_make_room_for_a_request(start, monkeypatch, caplog):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 8)
    url = start()
    with ExitStack() as stack:
        idle = [stack.enter_context(connect(url)) for _ in range(30)]
        assert requests.get(f"{url}/health", timeout=5).ok
        with suppress(ConnectionResetError):
            assert b" 503 " in idle[0].recv(100)
    assert not [record for record in caplog.records if record.levelname != "INFO"]


def test_a_memory_and_a_glossary_are_given_at_start_up(start, tmp_path):
    (memory := tmp_path / "memory.tsv").write_text("Good morning.\tBien le bonjour.\n")
    (terms := tmp_path / "terms.tsv").write_text("car\tbagnole\n")
    url = start(memory=(f"en-fr={memory}",), glossary=(f"en-fr={terms}",))
    request = {"q": ["Good morning.", "I like this car."], "source": "en", "target": "fr"}
    first, second = requests.post(f"{url}/translate", json=request).json()["translatedText"]
    assert first == "Bien le bonjour."
    assert "bagnole" in second
