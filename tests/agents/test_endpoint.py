import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from typica import InputError
from typica.agents import ChatEndpoint, endpoint


@pytest.fixture
def model(monkeypatch):
    """A server on loopback that plays `script`, and then says how many messages it got."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.seen.append((self.path, self.headers.get("Authorization"), body))
            usual = {"choices": [{"message": {"content": f" got {len(body['messages'])}\n"}}]}
            status, text = server.script.pop(0) if server.script else (200, json.dumps(usual))
            if status == "slow":
                return time.sleep(text)
            self.send_response(status)
            server.cookies.append(self.headers.get("Cookie"))
            self.send_header("Set-Cookie", "user=first")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    monkeypatch.setattr(endpoint, "_FIRST_PAUSE", 0.001)
    monkeypatch.delenv("TYPICA_API_KEY", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.script, server.cookies = [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_conversation_and_a_stateless_call(model):
    chat = ChatEndpoint(model.url + "/", "tiny", persona="Be brief.", max_tokens=5)
    assert [chat.reply("one"), chat.reply("two")] == ["got 2", "got 4"]
    path, _, body = model.seen[-1]
    assert (path, body["model"], body["max_tokens"]) == ("/v1/chat/completions", "tiny", 5)
    assert [m["content"] for m in body["messages"]] == ["Be brief.", "one", "got 2", "two"]
    picture, asked = b"\x89PNG-data", [{"role": "user", "content": "What is it?"}]
    assert chat.complete(asked, image=picture) == "got 2"
    image, text = model.seen[-1][2]["messages"][1]["content"]
    assert (
        image["image_url"]["url"] == "data:image/png;base64," + base64.b64encode(picture).decode()
    )
    assert (text["text"], asked[0]["content"], len(chat.history)) == ("What is it?",) * 2 + (4,)


def test_no_cookie_passes_between_requests(model):
    for _ in range(2):
        ChatEndpoint(model.url).reply("hi")
    assert model.cookies == [None, None]


def test_passing_trouble_is_retried_and_a_failure_leaves_no_trace(model):
    model.script = [(429, "busy"), (503, "later")]
    assert ChatEndpoint(model.url).reply("hi") == "got 1"
    model.script = [("slow", 0.3)] * 2
    chat = ChatEndpoint(model.url, timeout=0.1, retries=1)
    with pytest.raises(InputError, match="no answer within 0.1 s in 2 attempts"):
        chat.reply("hi")
    assert chat.history == []


@pytest.mark.parametrize(
    ("answer", "message"),
    [((404, "no"), "ends in /v1"), ((200, "<html>"), "no chat completion"), ((307, ""), "another")],
)
def test_lasting_trouble_is_explained_at_once(model, answer, message):
    model.script = [answer]
    with pytest.raises(InputError, match=message):
        ChatEndpoint(model.url).reply("hi")
    assert len(model.seen) == 1


def test_the_key_is_sent_but_never_kept_or_shown(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-for-another")
    chat = ChatEndpoint(model.url)
    chat.reply("hi")
    monkeypatch.setenv("TYPICA_API_KEY", "made-up-key")
    model.script = [(401, "bad key made-up-key")]
    with pytest.raises(InputError, match=r"bad key \[key\].*TYPICA_API_KEY"):
        chat.reply("hi")
    assert [key for _, key, _ in model.seen] == [None, "Bearer made-up-key"]
    assert "made-up" not in repr(vars(chat))


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("", "whole address"),
        ("https://a:b@model.invalid", "password"),
        ("http://model.invalid", "unencrypted"),
    ],
)
def test_a_bad_address_is_refused_before_any_request(url, message, monkeypatch):
    monkeypatch.setenv("TYPICA_API_KEY", "made-up-key")
    with pytest.raises(InputError, match=message):
        ChatEndpoint(url)


def test_the_chat_command_reaches_a_model(model, typica_cli):
    status, out, _ = typica_cli(
        "chat", model.url, "--with", "eliza", "--turns", 2, "--persona", "P"
    )
    assert (status, out.splitlines()[1::2]) == (0, ["model: got 2", "model: got 4"])
