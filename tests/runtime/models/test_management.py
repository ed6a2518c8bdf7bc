"""The store's mechanics, with a converter that only wraps the weights in a bundle."""

import errno
import gzip
import os
import random
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from tests.support.mirror import add_entry, serving
from tests.support.store import hollow_bundle
from tests.support.tools import BEAMLET

from beamlet import BundleError, OptionError, OutputError, add_model, list_models, remove_model
from beamlet.bundle import Bundle, write_bundle
from beamlet.models import download, installation

WEIGHTS = random.Random(0).randbytes(200_000)
PACKED = gzip.compress(WEIGHTS)
SECOND = "/models/en-fr/tiny/model.gz"


def wrap(source, output, *, name, source_language="en", target_language="de", **others):
    weights = next(Path(source).glob("model.*")).read_bytes()
    hollow_bundle(output, source_language, target_language, weights=weights, name=name or "x")


@pytest.fixture
def server(store, tmp_path, monkeypatch):
    for pair in ("de-en", "en-fr"):
        add_entry(tmp_path / "mirror", pair, {"model": WEIGHTS, "vocab": b"pieces"})
    add_entry(tmp_path / "mirror", "de-en", {"model": b"large", "vocab": b"pieces"}, "base", None)
    monkeypatch.setattr(installation, "_converter", lambda: wrap)
    monkeypatch.setattr(download, "_FIRST_PAUSE", 0)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with serving(tmp_path / "mirror") as started:
        monkeypatch.setenv("BEAMLET_CATALOG", started.url)
        yield started


def contents(store):
    return sorted(path.name for path in store.iterdir() if path.name != ".lock")


def weights(path):
    return Bundle(path).read("weights.bin")


def test_a_pair_without_english_takes_two_models_once(server, store):
    events = []
    added = add_model("de-fr", progress=events.append)
    assert [model.name for model in added] == contents(store) == ["de-en", "en-fr"]
    assert weights(store / "en-fr") == WEIGHTS
    assert list_models()[:-1] == added
    counts = [(e.done, e.total) for e in events if e.detail.startswith("model.deen")]
    assert len(counts) > 2
    assert counts == sorted(counts)
    assert counts[-1][0] == counts[-1][1]
    server.requests.clear()
    assert add_model("de-fr") == added
    assert server.requests == ["/db/models.json"]


@pytest.mark.parametrize(
    ("fault", "message", "attempts"),
    [
        ("cut", "cut before the end", 3),
        (PACKED[:-99], "truncated or corrupt", 3),
        (PACKED[:99] + b"?" + PACKED[100:], "truncated or corrupt", 3),
        (gzip.compress(WEIGHTS[::-1]), "does not match the catalogue's checksum", 3),
        (gzip.compress(bytes(10_000_000)), "larger than it should be", 1),
        (bytes(300_000), "larger than it should be", 1),
        ("stall", "no answer for 0.3 seconds", 3),
        ("trickle", "all but stopped", 3),
        (404, r"no such file \(HTTP 404\)", 1),
        (403, r"access was refused \(HTTP 403\)", 1),
        (503, "HTTP 503", 3),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else None,
)
def test_a_failed_download_says_why_and_leaves_nothing(server, store, fault, message, attempts):
    server.faults[SECOND] = [fault] * 3
    add_model("de-en")
    with pytest.raises(BundleError, match=message):
        add_model("de-fr", timeout=0.3 if fault in ("stall", "trickle") else 20)
    assert server.requests.count(SECOND) == attempts
    assert contents(store) == ["de-en"]


def test_a_corpus_folder_does_not_hide_its_pair(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("de-en").mkdir()
    Path("de-en", "train.tsv").touch()
    assert add_model("de-en")[0].origin == "Firefox de-en tiny"


def test_a_passing_fault_is_outlasted(server, store):
    server.faults[SECOND] = [503, "cut"]
    add_model("en-fr")
    assert weights(store / "en-fr") == WEIGHTS


def test_a_file_that_the_server_has_unpacked_is_taken(server, store):
    server.faults[SECOND] = [WEIGHTS]
    add_model("en-fr")
    assert server.requests.count(SECOND) == 1


def test_a_proxy_is_used_and_a_network_failure_says_so(server, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        monkeypatch.setenv("BEAMLET_CATALOG", f"http://me:secret@{address}")
        with pytest.raises(BundleError, match=f"http://{address}/db/models.json: the network fail"):
            add_model("de-en")
        monkeypatch.setenv("http_proxy", server.url)
        add_model("de-en")
    assert server.requests[0] == f"http://{address}/db/models.json"


def test_a_killed_install_leaves_no_model_and_no_lock(server, store):
    server.faults[SECOND] = ["stall"]
    with subprocess.Popen([*BEAMLET, "models", "add", "en-fr"], stderr=subprocess.PIPE) as process:
        assert server.stalled.wait(60)
        process.kill()
    assert [model.name for model in list_models()] == ["bundled"]
    assert contents(store)
    add_model("de-fr")
    assert contents(store) == ["de-en", "en-fr"]


def test_a_kill_between_the_two_renames_loses_nothing(server, store):
    hollow_bundle(store / ".staging-killed" / "replaced" / "mine", "en", "sv")
    add_model("de-en")
    assert contents(store) == ["de-en", "mine"]


@pytest.mark.parametrize("step", ["os.fsync", "pathlib.Path.rename"])
def test_a_full_disk_keeps_the_old_model(server, store, monkeypatch, step):
    add_model("de-en")
    rename = Path.rename

    def fail(*arguments):
        if step == "os.fsync" or (arguments[0].name, arguments[1].name) == ("bundle", "de-en"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(*arguments)

    monkeypatch.setattr(step, fail)
    with pytest.raises(OutputError, match="No space left"):
        add_model("de-en", size="base")
    assert contents(store) == ["de-en"]
    assert weights(store / "de-en") == WEIGHTS


def test_of_two_installs_at_once_one_waits_and_downloads_nothing(server, store):
    waiting = threading.Event()

    def progress(event):
        if event.stage == "waiting":
            waiting.set()
        elif event.stage == "converting":
            assert waiting.wait(30)

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: add_model("en-fr", progress=progress), range(2))
    assert first == second
    assert server.requests.count(SECOND) == 1
    assert contents(store) == ["en-fr"]


def test_the_callback_can_cancel(server, store):
    def cancel(event):
        raise ValueError("enough")

    with pytest.raises(ValueError, match="enough"):
        add_model("de-en", progress=cancel)
    assert contents(store) == []


def test_only_a_catalogue_model_is_replaced_without_force(server, store):
    hollow_bundle(store / "de-en", "de", "en")
    assert weights(add_model("de-en")[0].path) == b"weights"
    with pytest.raises(OptionError, match="--force"):
        add_model("de-en", size="tiny")
    add_model("de-en", force=True)
    (model,) = add_model("de-en", size="base")
    assert (weights(model.path), model.origin) == (b"large", "Firefox de-en base (unreleased)")
    assert add_model("de-en") == [model]
    (model.path / "weights.bin").write_bytes(b"damaged")
    assert weights(add_model("de-en")[0].path) == WEIGHTS


@pytest.mark.parametrize(
    ("folder", "name"),
    [("ende", "en-de"), ("t5 small", "t5-small-en-de"), ("opus-mt-en-de", "opus-mt-en-de")],
)
def test_a_converted_model_is_named_with_its_languages(server, tmp_path, folder, name):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "model.bin").write_bytes(b"weights")
    assert add_model(tmp_path / folder)[0].name == name


def test_a_bundle_needs_no_converter_and_a_pair_names_the_extra(store, tmp_path, monkeypatch):
    monkeypatch.setattr(installation, "find_spec", lambda name: None)
    with pytest.raises(BundleError, match=r"\.\[convert\]"):
        add_model("de-en")
    bundle = hollow_bundle(tmp_path / "mine.beamlet", None, None)
    (model,) = add_model(bundle, source_language="swe", target_language="en")
    assert (model.name, model.source, model.targets) == ("mine", "sv", ("en",))
    assert add_model(model.path) == [model]
    with pytest.raises(OptionError, match="--force"):
        add_model(bundle)
    remove_model("MINE")
    assert contents(store) == []


@pytest.mark.parametrize("name", ["../x", "a/b", ".lock", "bundled", "NUL", "x.beamlet", "x" * 300])
def test_a_name_must_suit_every_system(store, tmp_path, name):
    with pytest.raises(OptionError, match="cannot be called"):
        add_model(hollow_bundle(tmp_path / "mine", "de", "en"), name=name)


def test_only_models_are_removed_or_replaced(store, tmp_path):
    outside = hollow_bundle(tmp_path / "site", "de", "en")
    (store / "site").mkdir()
    (store / "site" / "manifest.json").write_text('{"name": "A web app"}')
    with pytest.raises(OutputError, match="other than a bundle"):
        remove_model("site")
    with pytest.raises(OutputError, match="other than a bundle"):
        add_model(outside, force=True)
    with pytest.raises(BundleError, match="no model called"):
        remove_model(os.path.relpath(outside, store))
    (shutil.copytree(outside, store / "damaged") / "manifest.json").write_text("{")
    assert "damaged" in list_models()[0].problem
    remove_model("damaged")
    assert contents(store) == ["site"]


def test_a_bundle_cannot_write_outside_the_store(store, tmp_path):
    crafted = hollow_bundle(tmp_path / "crafted.beamlet", "de", "en")
    write_bundle(crafted, Bundle(crafted).manifest, {"../../escaped": b"x"}, lambda written: None)
    with pytest.raises(BundleError, match="lies outside"):
        add_model(crafted)
    assert contents(store) == []
