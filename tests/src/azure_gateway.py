"""What leads the engines' azurerm backend, which has no option for an endpoint, to Azurite.

Usage: azure_gateway.py AZURITE_PORT ACCOUNT KEY, in a directory with `cert.pem` and `key.pem`.

One server describes a cloud whose storage is at `azure.test`. The other is a proxy that ends TLS
for the account's host, passes the requests to Azurite, and refuses every other host.
"""

import base64
import contextlib
import hmac
import json
import select
import socket
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

azurite_port, account, key = sys.argv[1:]
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("cert.pem", "key.pem")

CLOUD = {
    "name": "Test",
    "resourceManager": "https://management.azure.test/",
    "microsoftGraphResourceId": "https://graph.azure.test/",
    "authentication": {
        "loginEndpoint": "https://login.azure.test/",
        "audiences": ["https://management.azure.test/"],
        "tenant": "common",
        "identityProvider": "AAD",
    },
    "suffixes": {"storage": "azure.test"},
}


class Metadata(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = json.dumps(CLOUD).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Proxy(BaseHTTPRequestHandler):
    def do_CONNECT(self) -> None:
        if self.path != f"{account}.blob.azure.test:443":
            self.send_error(403)
            return
        self.send_response(200)
        self.end_headers()
        with (
            contextlib.suppress(OSError),
            tls.wrap_socket(self.connection, server_side=True) as engine,
            socket.create_connection(("127.0.0.1", int(azurite_port))) as azurite,
        ):
            relay(engine, azurite)


def relay(engine: socket.socket, azurite: socket.socket) -> None:
    """Copies bytes both ways until one side closes."""
    while True:
        for source in select.select([engine, azurite], [], [])[0]:
            # This is more than a TLS record holds, so nothing stays where `select` cannot see it.
            data = source.recv(65536)
            if not data:
                return
            (azurite if source is engine else engine).sendall(data)


def shared_access_signature() -> str:
    """A query string with which a test may read, list and create, without signing each request."""
    fields = {
        "sp": "rwlc",
        "ss": "b",
        "srt": "sco",
        "st": "2000-01-01T00:00:00Z",
        "se": "2200-01-01T00:00:00Z",
        "sip": "",
        "spr": "https,http",
        "sv": "2019-12-12",
    }
    signed = "\n".join([account, *fields.values(), ""]).encode()
    fields["sig"] = base64.b64encode(hmac.digest(base64.b64decode(key), signed, "sha256")).decode()
    return urlencode({name: value for name, value in fields.items() if value})


metadata = ThreadingHTTPServer(("127.0.0.1", 0), Metadata)
metadata.socket = tls.wrap_socket(metadata.socket, server_side=True, do_handshake_on_connect=False)
proxy = ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
threading.Thread(target=metadata.serve_forever, daemon=True).start()
print("Ready:", metadata.server_port, proxy.server_port, shared_access_signature(), flush=True)
proxy.serve_forever()
