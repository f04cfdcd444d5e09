"""A bare MCP client for `webseek mcp`, which shows exactly what is on the wire."""

import itertools
import json
import os
import subprocess

from support.user import WEBSEEK


class McpSession:
    def __init__(self, *flags, env=None, cwd=None, client="test"):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen([*WEBSEEK, "mcp", *flags], env={**os.environ, **(env or {})}, cwd=cwd, **pipes)
        self._ids = itertools.count(1)
        info = {"name": client, "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=info)
        self.send(method="notifications/initialized")

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self):
        message = json.loads(self.process.stdout.readline())
        assert message["jsonrpc"] == "2.0"
        return message

    def start(self, method, **params):
        self.send(id=(id_ := next(self._ids)), method=method, params=params)
        return id_

    def request(self, method, **params):
        id_ = self.start(method, **params)
        while (message := self.receive()).get("id") != id_:
            pass
        return message["result"]

    def call(self, tool, **arguments):
        """The reply's text, and whether it is an error."""
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert "structuredContent" not in result
        return result["content"][0]["text"], result.get("isError", False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.stdin.close()
            self.process.wait(30)
        finally:
            self.process.kill()
            self.process.stdout.close()
