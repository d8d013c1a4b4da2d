"""A terminal on `fumehood serve`, through the official MCP client."""

import json
import os
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters, types

FUMEHOOD = os.environ["FUMEHOOD"]


class Terminal:
    """Types commands, and checks what a model would see of each."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.runs: list[str] = []

    async def call(self, tool: str, **arguments: object) -> types.CallToolResult:
        result = await self.client.call_tool(tool, arguments)
        assert result.meta, f"{tool} did not run: {result}"
        self.runs.append(result.meta["fumehood/run"])
        return result

    async def type(self, command: str, *, shows: str = "", fails: bool | None = False) -> str:
        """Runs a command. With `fails=None`, either ending will do."""
        print(f"  $ {command}", flush=True)
        result = await self.call("shell_run", script=command)
        blocks = [block for block in result.content if isinstance(block, types.TextContent)]
        text = "\n".join(block.text for block in blocks)
        assert fails in (None, result.is_error), f"`{command}` gave:\n{text}"
        assert shows in text, f"`{command}` does not show {shows!r}:\n{text}"
        return text

    async def read(self, path: str) -> str:
        """A whole file, page by page."""
        text = ""
        position: dict[str, int] | None = {}
        while position is not None:
            page = (await self.call("files_read", path=path, **position)).structured_content
            text += page["content"]
            position = page.get("next")
        return text


@asynccontextmanager
async def session(folder: Path) -> AsyncIterator[Terminal]:
    """Serves a folder with the default tools, and afterwards replays every call in an empty store."""
    arguments = ["serve", f"--workspace={folder}", f"--store={folder}.store"]
    server = StdioServerParameters(command=FUMEHOOD, args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        terminal = Terminal(client)
        yield terminal
    replay_elsewhere(folder, terminal.runs)


def replay_elsewhere(folder: Path, runs: list[str]) -> None:
    store = f"--store={folder}.store"
    bundle = f"{folder}.fume"
    subprocess.run([FUMEHOOD, "workspace", "export", store, "-o", bundle], check=True)
    # Whoever receives the bundle has neither the store nor the installed runtimes.
    elsewhere = {**os.environ, "FUMEHOOD_PLUGINS": f"{folder}.no-plugins"}
    replay = [FUMEHOOD, "replay", bundle, f"--store={folder}.empty", "--json"]
    lines = subprocess.check_output(replay, env=elsewhere).splitlines()
    replays = [json.loads(line) for line in lines]
    assert [replay["run"] for replay in replays] == runs, replays
    assert {replay["replay"] for replay in replays} == {"identical"}, replays
    print(f"  {len(replays)} calls replay as identical")
