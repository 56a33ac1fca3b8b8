"""moto's server on a free loopback port, with conditional writes as atomic as those of AWS.

moto checks a condition and writes later, so two requests at once can both take a lock.
"""

import sys
import threading
import time
from importlib import import_module
from typing import Any

# It is installed only where it runs, and not beside the type checker.
moto = import_module("moto.server")
aws = moto.DomainDispatcherApplication(moto.create_backend_app)
one_at_a_time = threading.Lock()

LATENCY_SECONDS = float(sys.argv[1])
S3_CONDITIONS = {"HTTP_IF_MATCH", "HTTP_IF_NONE_MATCH"}


def serve(request: dict[str, Any], respond: object) -> object:
    time.sleep(LATENCY_SECONDS)
    is_dynamodb = request.get("HTTP_X_AMZ_TARGET", "").startswith("DynamoDB")
    if S3_CONDITIONS.isdisjoint(request) and not is_dynamodb:
        return aws(request, respond)
    with one_at_a_time:
        return aws(request, respond)


moto.run_simple("127.0.0.1", 0, serve, threaded=True, request_handler=moto.MotoRequestHandler)
