"""The model loader, against a mock server on the loopback address."""

import hashlib
import io
import socket
import zipfile
from dataclasses import replace

import pytest
from checkpoints import save_ner_checkpoint, save_whisper_checkpoint
from transformers import AutoModelForTokenClassification, AutoTokenizer

from avcore.errors import ModelError
from avcore.models import hub
from avcore.models.hub import fetch_hub_model, fetch_model_file
from avcore.models.transformer import load_transformer
from repere.spoken.options import SpokenOptions

OLD_COMMIT, NEW_COMMIT = "a" * 40, "b" * 40


def publish_commit(server, commit, revision):
    for file_name in ("config.json", "onnx/model.onnx"):
        body = f"{file_name} at {commit}".encode()
        headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(body).hexdigest()}
        server.responses[f"/owner/model/resolve/{revision}/{file_name}"] = [(200, body, headers)]


def test_a_file_is_downloaded_once_and_again_if_the_cached_copy_is_corrupt(server, model_file):
    path = fetch_model_file(model_file)
    assert fetch_model_file(model_file).read_bytes() == server.content and len(server.requested_paths) == 1
    path.write_bytes(b"corrupt")
    assert fetch_model_file(model_file, verify=False).read_bytes() == server.content


def test_transient_errors_are_retried(server, model_file):
    server.responses["/net.pt"][:0] = [(503, b"", {}), (200, server.content[:4], {})]
    assert fetch_model_file(model_file).read_bytes() == server.content


@pytest.mark.parametrize(
    ("response", "cause", "request_count"),
    [
        ((404, b"", {}), "HTTP 404", 1),
        ((500, b"", {}), "HTTP 500", 3),
        ((200, b"x", {}), "wrong checksum", 3),
    ],
)
def test_a_failed_download_names_its_cause_and_stores_nothing(
    server, model_file, tmp_path, response, cause, request_count
):
    server.responses["/net.pt"] = [response]
    with pytest.raises(ModelError, match=rf"net.pt from 127.0.0.1 \({cause}"):
        fetch_model_file(model_file)
    assert len(server.requested_paths) == request_count and not (tmp_path / "cache").exists()


def test_a_refused_connection_is_named(model_file):
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="connection refused"):
            fetch_model_file(
                replace(model_file, url=f"http://127.0.0.1:{closed_port.getsockname()[1]}/net.pt")
            )


def test_a_zipped_file_is_extracted_and_verified(server, model_file):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("net.pt", server.content)
    server.responses["/net.pt"] = [(200, buffer.getvalue(), {})]
    assert fetch_model_file(replace(model_file, is_zipped=True)).read_bytes() == server.content


def test_the_model_directory_is_searched_first_and_verified(server, model_file, tmp_path):
    fetch_model_file(model_file)
    (path := tmp_path / "models/net.pt").write_bytes(server.content)
    assert fetch_model_file(model_file) == path
    path.write_bytes(b"other weights")
    with pytest.raises(ModelError, match=r"models/net\.pt: wrong checksum"):
        fetch_model_file(model_file)


def test_offline_mode_sends_no_request(server, model_file, monkeypatch):
    publish_commit(server, OLD_COMMIT, "main")
    monkeypatch.setenv("REPERE_EBD_OFFLINE", "1")
    with pytest.raises(ModelError, match="REPERE_EBD_OFFLINE is set"):
        fetch_model_file(model_file)
    with pytest.raises(ModelError, match="REPERE_EBD_OFFLINE is set"):
        fetch_hub_model("owner/model", ["config.json"])
    assert server.requested_paths == []


def test_a_pinned_hub_model_ignores_a_newer_commit(server, monkeypatch):
    publish_commit(server, OLD_COMMIT, OLD_COMMIT)
    publish_commit(server, NEW_COMMIT, "main")
    monkeypatch.setitem(hub.HUB_REVISIONS, "owner/model", OLD_COMMIT)
    directory = fetch_hub_model("owner/model", ["onnx/model.onnx", "config.json"])
    assert (directory / "config.json").read_text() == f"config.json at {OLD_COMMIT}"
    monkeypatch.setenv("REPERE_EBD_OFFLINE", "1")
    assert fetch_hub_model("owner/model", ["onnx/model.onnx", "config.json"]) == directory


def test_the_files_of_an_unpinned_hub_model_come_from_one_commit(server):
    publish_commit(server, OLD_COMMIT, "main")
    fetch_hub_model("owner/model", ["config.json"])
    publish_commit(server, OLD_COMMIT, OLD_COMMIT)
    publish_commit(server, NEW_COMMIT, "main")
    directory = fetch_hub_model("owner/model", ["config.json", "onnx/model.onnx"])
    assert (directory / "onnx/model.onnx").read_text() == f"onnx/model.onnx at {OLD_COMMIT}"


@pytest.mark.parametrize("relative_path", ["owner/model", "model"])
def test_a_hub_model_is_found_in_the_model_directory(server, tmp_path, relative_path):
    (directory := tmp_path / "models" / relative_path).mkdir(parents=True)
    (directory / "config.json").write_text("{}")
    assert fetch_hub_model("owner/model", ["config.json"]) == directory
    with pytest.raises(ModelError, match=r"missing vocab\.txt"):
        fetch_hub_model("owner/model", ["config.json", "vocab.txt"])
    assert server.requested_paths == []


def test_an_unknown_hub_model_and_a_missing_directory_are_told_apart(server, tmp_path):
    with pytest.raises(ModelError, match="HTTP 404: check the name"):
        fetch_hub_model("owner/misspelt", ["config.json"])
    with pytest.raises(ModelError, match="no such directory"):
        fetch_hub_model(str(tmp_path / "absent"), ["config.json"])


def publish_directory(server, directory):
    for path in directory.iterdir():
        body = path.read_bytes()
        headers = {"X-Repo-Commit": OLD_COMMIT, "ETag": hashlib.sha256(body).hexdigest()}
        for revision in ("main", OLD_COMMIT):
            server.responses[f"/owner/model/resolve/{revision}/{path.name}"] = [(200, body, headers)]


def test_a_sharded_whisper_with_a_processor_config_is_downloaded_once(server, tmp_path):
    publish_directory(server, save_whisper_checkpoint(tmp_path / "source"))
    SpokenOptions(model="owner/model").build_transcriber("cpu")
    server.requested_paths.clear()
    SpokenOptions(model="owner/model").build_transcriber("cpu")
    assert server.requested_paths == []


@pytest.mark.parametrize("tokenizer_kind", ["tokenizer.json", "byte-level", "sentencepiece"])
def test_each_kind_of_tokenizer_is_downloaded(server, tmp_path, tokenizer_kind):
    publish_directory(server, directory := save_ner_checkpoint(tmp_path / "source", tokenizer_kind))
    tokenizer, _ = load_transformer("owner/model", AutoTokenizer, AutoModelForTokenClassification)
    assert tokenizer("met Ann").input_ids == AutoTokenizer.from_pretrained(directory)("met Ann").input_ids


def test_only_a_file_that_does_not_exist_is_skipped(server):
    publish_commit(server, OLD_COMMIT, "main")
    publish_commit(server, OLD_COMMIT, OLD_COMMIT)
    with pytest.raises(ModelError, match=r"has none of a\.bin, b\.bin"):
        fetch_hub_model("owner/model", ["config.json", ("a.bin", "b.bin")])
    server.responses[f"/owner/model/resolve/{OLD_COMMIT}/optional.json"] = [(403, b"", {})]
    with pytest.raises(ModelError, match=r"optional\.json .*HTTP 403"):
        fetch_hub_model("owner/model", ["config.json", "onnx/model.onnx"], ["optional.json"])
