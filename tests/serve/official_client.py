"""An agent's session through the official MCP client. Usage: MODE URL TOKEN, or MODE COMMAND..."""

import asyncio
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

CODE = """
import csv
total = sum(int(row["n"]) for row in csv.DictReader(open("data/in.csv")))
open("result.txt", "w").write(f"total={total + int(open('base.txt').read())}\\n")
print("done")
"""


async def main(mode, first, *rest):
    asked = []

    async def user(context, params):
        asked.append(params.message)
        return types.ElicitResult(action="accept" if len(asked) > 1 else "decline", content={})

    if first.startswith("http://"):
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {rest[0]}"}, timeout=300)
        server = streamable_http_client(first, http_client=http)
    else:
        server = StdioServerParameters(command=first, args=list(rest), env=dict(os.environ))
    async with Client(server, mode=mode, elicitation_callback=user) as client:
        assert (client.protocol_version == "2026-07-28") == (mode == "auto")
        assert "python_run" in [tool.name for tool in (await client.list_tools()).tools]

        async def call(tool, **arguments):
            # The client checks each structured result against the tool's schema.
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            print(result.meta["fumehood/run"])
            return result.structured_content

        await call("files_write", path="data/in.csv", content="n\n1\n2\n")
        assert (await call("python_run", code=CODE))["stdout"] == "done\n"
        assert "total=42" in str(await call("files_grep", pattern="total=[0-9]+"))
        assert ".env" not in str(await call("files_list"))
        assert (await client.call_tool("files_delete", {"path": "base.txt"})).is_error
        await call("files_delete", path="base.txt")
        assert len(asked) == 2 and "base.txt" in asked[0]


asyncio.run(main(*sys.argv[1:]))
