"""A scripted model server on loopback, fast enough that a benchmark measures its client.

    python scripts/bench/model.py --calls 10 --tool files_read --input '{"path": "a"}'

prints its base URL, and serves until it is stopped. It speaks OpenAI's protocol and Anthropic's.
A reply is a function of its request, so any number of conversations may run side by side.
In Python, `with serve(script) as url:` runs one on a thread.
"""

import argparse
import asyncio
import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
LENGTH = re.compile(rb"(?i)\r\ncontent-length: *(\d+)")


@dataclass
class Asked:
    model: str
    prompt: str
    turn: int
    """How many replies the conversation holds already."""


@dataclass
class Call:
    tool: str
    input: Json


Script = Callable[[Asked], str | Call]


def calls_then_answer(calls: int, call: Call, answer: str) -> Script:
    return lambda asked: call if asked.turn < calls else answer


def respond(script: Script, anthropic: bool, body: bytes) -> Json:
    request = json.loads(body)
    messages = request["messages"]
    prompt = next(message["content"] for message in messages if message["role"] == "user")
    if not isinstance(prompt, str):
        prompt = "".join(part.get("text", "") for part in prompt)
    turn = sum(message["role"] == "assistant" for message in messages)
    reply = script(Asked(request["model"], prompt, turn))
    used, made = len(body) // 4, 10
    common = {"id": f"reply_{turn}", "model": request["model"]}

    if anthropic:
        block: Json = {"type": "text", "text": reply}
        if isinstance(reply, Call):
            block = {"type": "tool_use", "id": f"c{turn}", "name": reply.tool, "input": reply.input}
        return common | {
            "type": "message",
            "role": "assistant",
            "content": [block],
            "stop_reason": "tool_use" if isinstance(reply, Call) else "end_turn",
            "usage": {"input_tokens": used, "output_tokens": made},
        }
    message: Json = {"role": "assistant", "content": reply}
    if isinstance(reply, Call):
        function = {"name": reply.tool, "arguments": json.dumps(reply.input)}
        call = {"id": f"c{turn}", "type": "function", "function": function}
        message |= {"content": None, "tool_calls": [call]}
    finish = "tool_calls" if isinstance(reply, Call) else "stop"
    return common | {
        "object": "chat.completion",
        "created": 0,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": used, "completion_tokens": made, "total_tokens": used + made},
    }


class Connection(asyncio.Protocol):
    """HTTP/1.1 with keep-alive, for requests that state their length."""

    transport: asyncio.WriteTransport

    def __init__(self, script: Script) -> None:
        self.script = script
        self.pending = bytearray()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.WriteTransport)
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.pending += data
        while (start := self.pending.find(b"\r\n\r\n") + 4) >= 4:
            head = bytes(self.pending[:start])
            end = start + (int(found[1]) if (found := LENGTH.search(head)) else 0)
            if len(self.pending) < end:
                return
            anthropic = b"/messages" in head.partition(b"\r\n")[0]
            reply = respond(self.script, anthropic, bytes(self.pending[start:end]))
            del self.pending[:end]
            body = json.dumps(reply).encode()
            self.transport.write(
                b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n"
                b"content-length: %d\r\n\r\n%b" % (len(body), body)
            )


@contextmanager
def serve(script: Script, port: int = 0) -> Iterator[str]:
    """Serves on a thread, and gives the base URL."""
    loop = asyncio.new_event_loop()
    starting = loop.create_server(lambda: Connection(script), "127.0.0.1", port, backlog=1024)
    server = loop.run_until_complete(starting)
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        loop.close()


def main() -> None:
    parser = argparse.ArgumentParser(description="A scripted model server on loopback.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument(
        "--calls", type=int, default=0, help="how many calls come before the answer"
    )
    parser.add_argument("--tool", default="files_list")
    parser.add_argument("--input", type=json.loads, default={}, help="each call's input, as JSON")
    parser.add_argument("--answer", default="done")
    args = parser.parse_args()
    script = calls_then_answer(args.calls, Call(args.tool, args.input), args.answer)
    with serve(script, args.port) as url, suppress(KeyboardInterrupt):
        print(url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
