"""An external agent. Each argument is TOOL=INPUT, or usage=JSON; it prints what each call gave."""

import json
import os
import sys
import urllib.error
import urllib.request
from pathlib import Path

VERSION = "2026-07-28"
SERVER = json.loads(Path(os.environ["FUMEHOOD_MCP_CONFIG"]).read_text())["mcpServers"]["fumehood"]
META = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientInfo": {"name": "agent", "version": "0"},
    "io.modelcontextprotocol/clientCapabilities": {},
}


def call(tool: str, arguments: str) -> str:
    params = {"name": tool, "arguments": json.loads(arguments), "_meta": META}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    headers = SERVER["headers"] | {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": VERSION,
        "Mcp-Method": "tools/call",
        "Mcp-Name": tool,
    }
    try:
        with urllib.request.urlopen(
            urllib.request.Request(SERVER["url"], body.encode(), headers)
        ) as reply:
            return str(reply.read().decode())
    except urllib.error.HTTPError as error:
        return error.read().decode()


print(sys.stdin.read().strip())
for name, _, text in (argument.partition("=") for argument in sys.argv[1:]):
    if name == "usage":
        Path(os.environ["FUMEHOOD_USAGE_FILE"]).write_text(text)
    else:
        print(call(name, text))
