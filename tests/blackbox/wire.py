"""An HTTP and MCP client that hides nothing, so that a test can send what no real client would."""

import http.client
import itertools
import json
import socket

PATIENCE = 60  # seconds; only a failing test waits this long
MODERN = "2026-07-28"
LEGACY = ["2025-11-25", "2025-06-18", "2025-03-26"]

# What reading a reply raises when the handler dies before its end.
BROKEN = (ConnectionError, http.client.HTTPException, json.JSONDecodeError)

_ids = itertools.count(1)


def message(method, params=None, **members):
    """A JSON-RPC request with a fresh id."""
    made = {"jsonrpc": "2.0", "id": next(_ids), "method": method, **members}
    return made if params is None else {**made, "params": params}


def notification(method, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params}


def tool_call(tool, meta=None, **arguments):
    return message("tools/call", {"name": tool, "arguments": arguments, **({"_meta": meta} if meta else {})})


def in_revision(revision, request):
    """(request, header fields), as a client of that revision sends them."""
    if revision != MODERN:
        return request, {"MCP-Protocol-Version": None if revision == "2025-03-26" else revision}
    params = request.get("params", {})
    meta = {
        "io.modelcontextprotocol/protocolVersion": revision,
        "io.modelcontextprotocol/clientInfo": {"name": "tests", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
        **params.get("_meta", {}),
    }
    fields = {"MCP-Protocol-Version": revision, "Mcp-Method": request["method"]}
    return {**request, "params": {**params, "_meta": meta}}, {**fields, "Mcp-Name": params.get("name")}


def result_of(response):
    """The JSON in a tool result that must not be an error."""
    assert "result" in response and not response["result"].get("isError"), response
    (block,) = response["result"]["content"]
    return json.loads(block["text"])


def refusal_of(response):
    """The text of a tool result that must be an error."""
    assert response.get("result", {}).get("isError") is True, response
    (block,) = response["result"]["content"]
    return block["text"]


class Exchange:
    """One connection. Nothing is read from it until the test asks."""

    def __init__(self, address, data=b""):
        self.socket = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
        self.socket.settimeout(PATIENCE)
        self._response = self._body = None
        try:
            self.socket.connect(address)
            self.socket.sendall(data)
        except OSError:
            self.socket.close()
            raise

    def close(self):
        if self._response:
            self._response.close()
        self.socket.close()

    @property
    def _head(self):
        if not self._response:
            self._response = http.client.HTTPResponse(self.socket)
            self._response.begin()
        return self._response

    @property
    def status(self):
        return self._head.status

    @property
    def headers(self):
        return self._head.headers

    @property
    def is_stream(self):
        return self.headers.get_content_type() == "text/event-stream"

    @property
    def body(self):
        """The rest of the body. Reading it closes the connection."""
        if self._body is None:
            try:
                self._body = self._head.read()
            finally:
                self.close()
        return self._body

    def line(self):
        """The next line of the body, or b"" at its end."""
        return self._head.readline()

    def event(self):
        """The next message of an event stream, or None at its end."""
        while line := self.line():
            if line.startswith(b"data:") and line[5:].strip():
                return json.loads(line[5:].decode())
        return None

    def messages(self):
        """All that is still to come, from a plain body or an event stream."""
        if not self.is_stream:
            return [json.loads(self.body.decode())]
        lines = self.body.decode().split("\n")
        return [json.loads(line[5:]) for line in lines if line.startswith("data:") and line[5:].strip()]

    def json(self):
        return self.messages()[-1]

    def error(self, *statuses):
        """The JSON-RPC error of a reply that must have one of these statuses."""
        assert self.status in statuses, self.body
        assert self.body.startswith(b'{"jsonrpc":')
        error = json.loads(self.body.decode())["error"]
        assert isinstance(error["code"], int) and error["message"]
        return error

    def result(self):
        return result_of(self.json())

    def refusal(self):
        return refusal_of(self.json())


class Client:
    """Calls `address`, which is (host, port) or the path of a Unix socket."""

    def __init__(self, address, token):
        self.address, self.token = address, token

    def head(self, fields=None, line="POST /mcp HTTP/1.1"):
        """A request head. A field whose value is None is left out."""
        fields = {
            "Host": "localhost",
            "Authorization": self.token and f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            **(fields or {}),
        }
        lines = [line, *(f"{name}: {value}" for name, value in fields.items() if value is not None)]
        return "\r\n".join([*lines, "", ""]).encode()

    def encode(self, body, fields=None, **options):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        return self.head({"Content-Length": len(body), **(fields or {})}, **options) + body

    def connect(self, data=b""):
        return Exchange(self.address, data)

    def post(self, body, fields=None, **options):
        """Sends bytes or JSON, and does not wait for the reply."""
        return self.connect(self.encode(body, fields, **options))

    def begin(self, tool, meta=None, **arguments):
        return self.post(tool_call(tool, meta, **arguments))

    def call(self, tool, meta=None, **arguments):
        """The result's JSON. Fails the test if the call is refused."""
        return self.begin(tool, meta, **arguments).result()

    def refusal(self, tool, meta=None, **arguments):
        """The error's text. Fails the test unless the result is an error."""
        return self.begin(tool, meta, **arguments).refusal()

    def tools(self):
        return {tool["name"]: tool for tool in self.post(message("tools/list")).json()["result"]["tools"]}
