"""A mock model server on the loopback address."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from avcore.models import hub
from avcore.models.hub import ModelFile


class MockHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requested_paths.append(self.path)
        responses = self.server.responses.get(self.path, [(404, b"", {})])
        status, body, headers = responses.pop(0) if len(responses) > 1 else responses[0]
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """`server.responses` maps a path to its responses in order; the last one repeats."""
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHandler) as server:
        server.responses, server.requested_paths = {}, []
        server.content = b"mock weights"
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("REPERE_EBD_MODEL_DIR", str(tmp_path / "models"))
        monkeypatch.delenv("REPERE_EBD_OFFLINE", raising=False)
        monkeypatch.setattr(hub, "get_cache_directory", lambda: tmp_path / "cache")
        monkeypatch.setattr(hub, "_RETRY_DELAYS_SECONDS", (0, 0))
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        (tmp_path / "models").mkdir()
        yield server
        server.shutdown()


@pytest.fixture
def model_file(server):
    server.responses["/net.pt"] = [(200, server.content, {})]
    return ModelFile("net.pt", f"{server.url}/net.pt", f"sha256:{hashlib.sha256(server.content).hexdigest()}")
