"""The fallback from CAM++ to GE2E, with mock weights on a loopback server."""

import pytest

from avcore.models import hub
from avcore.models.voice import selection
from avcore.models.voice.selection import allow_campplus_download, select_default_voice_model


@pytest.fixture(autouse=True)
def mock_campplus(monkeypatch, model_file):
    monkeypatch.setattr(selection, "CAMPPLUS_FILE", model_file)
    monkeypatch.setattr(selection, "get_cache_directory", hub.get_cache_directory)


def test_campplus_is_downloaded_at_its_first_use(caplog):
    assert select_default_voice_model() == "campplus" and not caplog.records


def test_a_failed_download_is_reported_once_and_not_repeated_until_it_is_allowed(server, caplog):
    server.responses["/net.pt"] = [(404, b"", {}), (200, server.content, {})]
    assert [select_default_voice_model() for _ in range(2)] == ["ge2e", "ge2e"]
    [message] = caplog.messages
    assert "HTTP 404" in message and "repere download" in message and "\n" not in message
    selection._select_model.cache_clear()  # as in a new process
    assert select_default_voice_model() == "ge2e" and len(server.requested_paths) == 1
    allow_campplus_download()
    assert select_default_voice_model() == "campplus"


def test_offline_the_model_directory_decides(server, monkeypatch, tmp_path):
    monkeypatch.setenv("REPERE_EBD_OFFLINE", "1")
    assert select_default_voice_model() == "ge2e"
    (tmp_path / "net.pt").write_bytes(server.content)
    monkeypatch.setenv("REPERE_EBD_MODEL_DIR", str(tmp_path))
    assert select_default_voice_model() == "campplus" and server.requested_paths == []
