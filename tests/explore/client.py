"""A plain HTTP client that makes the calls that the page makes."""

import base64
import json
from contextlib import closing
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import quote, urlsplit


class Reply(NamedTuple):
    status: int
    headers: dict
    body: bytes


class Client:
    def __init__(self, address):
        parts = urlsplit(address)
        self.host, self.port = parts.hostname, parts.port
        self.token = parts.query.removeprefix("token=")

    def request(self, path, body=None, **headers):
        """GET a path exactly as it is written or, with a body, POST to it."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(HTTPConnection(self.host, self.port, timeout=120)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def post(self, method, body=b"{}", **headers):
        return self.request(f"/{self.token}/session/{method}", body, **headers)

    def attempt(self, method, **keywords):
        return _parse(self.post(method, json.dumps(keywords).encode()))

    def call(self, method, **keywords):
        """Return the answer to a question, or the state after a change."""
        reply = self.attempt(method, **keywords)
        assert reply["refusal"] is None
        return reply.get("state", reply["result"])

    def edit(self, action, node, **arguments):
        return self.call("edit", action=action, node=node, arguments=arguments)

    def upload(self, name, content, kind="table"):
        content = content.encode() if isinstance(content, str) else content
        return _parse(self.post(f"open_{kind}?name={quote(name)}", content))

    def download(self, form="xml", **options):
        return base64.b64decode(self.call("download", form=form, options=options)["base64"])


def _parse(reply):
    """Parse JSON as a browser does, which knows no NaN."""
    assert reply.status == 200, reply.body

    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(reply.body, parse_constant=refuse)


def words(message):
    return "".join(part if isinstance(part, str) else part["text"] for part in message)
