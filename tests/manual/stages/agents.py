import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": "Hello."}}]}).encode())

    def log_message(self, *_):
        pass


def stage():
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield {
            "replace": {"http://127.0.0.1:8080": f"http://127.0.0.1:{server.server_port}"},
            "typed": {"typica chat": "How are you?\nDo you know any bookies?\n"},
        }
        server.shutdown()
