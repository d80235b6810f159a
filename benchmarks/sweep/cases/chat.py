import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from benchmarks.sweep._case import Work, case, script, typica


def remarks(count, seed):
    rng = np.random.default_rng(seed)
    slots = [
        ["I think", "Why do you say", "Perhaps", "Do you feel", "I am sad because", "Tell me if"],
        ["my brother", "your doctor", "the neighbour", "everybody", "that plumber", "my boss"],
        ["forgot", "is afraid of", "talks about", "never liked", "paid for", "dreams of"],
        ["the garden.", "my old car.", "the weekend?", "a long holiday.", "the rent?", "us."],
    ]
    return [" ".join(row) for row in zip(*(rng.choice(own, count) for own in slots), strict=True)]


def talk(make, lines):
    """Hold conversations of 20 turns."""
    for start in range(0, len(lines), 20):
        reply = make()
        for line in lines[start : start + 20]:
            reply(line)


@case("agents.Parry", size="200 replies")
def parry(scale):
    lines = remarks(200 * scale, scale)

    def ours():
        from typica.agents import Parry

        talk(lambda: Parry().reply, lines)

    return Work(ours)


@case("agents.Eliza", size="2,000 replies", peer="NLTK")
def eliza(scale):
    lines = remarks(2000 * scale, scale)

    def ours():
        from typica.agents import Eliza

        talk(lambda: Eliza().reply, lines)

    def peer():
        from nltk.chat.eliza import eliza_chatbot

        talk(lambda: eliza_chatbot.respond, lines)

    return Work(ours, peer)


class InstantModel(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        body = json.dumps({"choices": [{"message": {"content": "Go on."}}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@case("agents.ChatEndpoint", size="40 replies from a mock", peer="openai")
def endpoint(scale):
    lines = remarks(40 * scale, scale)
    server = ThreadingHTTPServer(("127.0.0.1", 0), InstantModel)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"

    def ours():
        from typica.agents import ChatEndpoint

        talk(lambda: ChatEndpoint(url, "mock").reply, lines)

    def peer():
        import openai

        direct = openai.DefaultHttpxClient(trust_env=False)
        create = openai.OpenAI(
            base_url=url, api_key="-", http_client=direct
        ).chat.completions.create

        def conversation():
            said = []

            def reply(text):
                said.append({"role": "user", "content": text})
                answer = create(model="mock", messages=said).choices[0].message.content
                said.append({"role": "assistant", "content": answer})

            return reply

        talk(conversation, lines)

    return Work(ours, peer)


@case("typica chat", doing="of two ELIZAs", size="100 turns", peer="NLTK")
def command(scale):
    peer = f"""
from nltk.chat.eliza import eliza_chatbot
text = "Hello."
for _ in range({200 * scale}):
    print(text := eliza_chatbot.respond(text[:200]))
"""
    return Work(typica(f"chat eliza --with eliza --turns {100 * scale}"), script(peer))
