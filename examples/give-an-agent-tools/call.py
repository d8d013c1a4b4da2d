"""A tiny MCP client. It serves the folder `project`, calls one tool, and prints the result."""

import json
import subprocess
import sys

tool, arguments = sys.argv[1:]
meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": {"name": "example", "version": "1"},
    "io.modelcontextprotocol/clientCapabilities": {},
}
params = {"name": tool, "arguments": json.loads(arguments), "_meta": meta}
request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}

command = ["fumehood", "serve", "--workspace", "project"]
with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
    assert server.stdin and server.stdout
    print(json.dumps(request), file=server.stdin, flush=True)
    for part in json.loads(server.stdout.readline())["result"]["content"]:
        print(part["text"])
