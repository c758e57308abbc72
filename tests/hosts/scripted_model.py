"""scripted_model.py FOLDER COMMAND...: run an agent program against a model that follows a script.

It is started in a new network namespace, so the port is free and the program can reach nothing else.
FOLDER holds `script.json`, a list of moves: text to say, or a tool's name and input. Each request that
offers tools gets the next move, and is added to `requests.jsonl`.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ADDRESS = ("127.0.0.1", 8642)
URL = "http://{}:{}".format(*ADDRESS)
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def anthropic_stream(move, id_):
    if isinstance(move, str):
        opening, rest = {"type": "text", "text": ""}, {"type": "text_delta", "text": move}
    else:
        opening = {"type": "tool_use", "id": id_, "name": move["tool"], "input": {}}
        rest = {"type": "input_json_delta", "partial_json": json.dumps(move["input"])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    ending = {"stop_reason": "end_turn" if isinstance(move, str) else "tool_use"}
    empty = {"id": f"m{id_}", "type": "message", "role": "assistant", "model": "script", "content": []}
    yield "message_start", {"message": {**empty, "usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": opening}
    yield "content_block_delta", {"index": 0, "delta": rest}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": ending, "usage": usage}
    yield "message_stop", {}


def openai_stream(move, id_):
    if isinstance(move, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": move}]}
    else:
        namespace, _, name = move["tool"].rpartition(".")
        item = {"call_id": id_, "name": name, "namespace": namespace or None}
        if isinstance(move["input"], str):
            item |= {"type": "custom_tool_call", "input": move["input"]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(move["input"])}
    yield "response.created", {"response": {"id": f"r{id_}"}}
    yield "response.output_item.done", {"item": item}
    yield "response.completed", {"response": {"id": f"r{id_}", "status": "completed", "output": [item]}}


def gemini_stream(move, id_):
    is_text = isinstance(move, str)
    part = {"text": move} if is_text else {"functionCall": {"name": move["tool"], "args": move["input"]}}
    yield "", {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]}


STREAMS = {"messages": anthropic_stream, "responses": openai_stream, "streamGenerateContent": gemini_stream}


class Model(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(ADDRESS, Request)
        self.moves = enumerate(json.loads((folder / "script.json").read_text()))
        self.log = (folder / "requests.jsonl").open("w", buffering=1)

    def move_for(self, request):
        if not request.get("tools"):  # a title, or another errand of the host's own
            return 0, "Errand."
        self.log.write(json.dumps(request) + "\n")
        return next(self.moves, (0, "The script has ended."))


class Request(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = self.path.partition("?")[0]
        stream = next((stream for end, stream in STREAMS.items() if route.endswith(end)), None)
        if stream is None:
            self.send_error(404)
            return
        number, move = self.server.move_for(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, data in stream(move, f"call_{number}"):
            if name:
                self.wfile.write(f"event: {name}\n".encode())
                data["type"] = name
            self.wfile.write(f"data: {json.dumps(data)}\n\n".encode())

    def log_message(self, *arguments):
        pass


def main(folder, *command):
    with socket.socket() as any_socket:  # a new namespace starts with its loopback down
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    threading.Thread(target=Model(Path(folder)).serve_forever, daemon=True).start()
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
