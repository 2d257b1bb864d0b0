"""An S3 server (moto) and a small imitation of Google Cloud Storage, on the loopback address."""

import json
import logging
import threading
from typing import NamedTuple

from moto.core import DEFAULT_ACCOUNT_ID
from moto.moto_server.werkzeug_app import create_backend_app
from moto.s3.models import s3_backends
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

BUCKET = "models"


class Served(NamedTuple):
    path: str
    is_download: bool
    size: int


class Store:
    """It records each request. `fault` may replace a response: it gets what is `Served`, and the response."""

    def __init__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.requests, self.fault = [], None
        self._server = make_server("127.0.0.1", 0, Request.application(self._serve), threaded=True)
        self.endpoint = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def _serve(self, request):
        response = self.answer(request)
        served = Served(request.path, "Range" in request.headers, len(response.get_data()))
        self.requests.append(served)
        return (self.fault and self.fault(served, response)) or response

    def upload(self, prefix, files):
        """Gives the URL of the prefix."""
        for name, content in files.items():
            self.put(f"{prefix}/{name}", content)
        return f"{self.scheme}://{BUCKET}/{prefix}"

    def downloaded(self, ending=""):
        return sum(each.size for each in self.requests if each.is_download and each.path.endswith(ending))

    def stop(self):
        self._server.shutdown()


class S3(Store):
    scheme, variable = "s3", "AWS_ENDPOINT_URL"

    def __init__(self):
        self._app, self._backend = create_backend_app("s3"), s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        self._app.url_map.merge_slashes = False
        self._backend.create_bucket(BUCKET, "us-east-1")
        super().__init__()

    def put(self, key, content):
        self._backend.put_object(BUCKET, key, content)

    def answer(self, request):
        return Response.from_app(self._app, request.environ, buffered=True)


class GoogleStorage(Store):
    scheme, variable = "gs", "STORAGE_EMULATOR_HOST"

    def __init__(self):
        self._objects = {}
        super().__init__()

    def put(self, key, content):
        self._objects[key] = content

    def answer(self, request):
        bucket, _, rest = request.path.partition("/storage/v1/b/")[2].partition("/o")
        key = rest.removeprefix("/")
        if bucket != BUCKET or (key and key not in self._objects):
            return Response(status=404)
        if not key:
            prefix = request.args.get("prefix", "")
            items = [self._describe(each) for each in sorted(self._objects) if each.startswith(prefix)]
            return Response(json.dumps({"kind": "storage#objects", "items": items}))
        if request.args.get("alt") != "media":
            return Response(json.dumps(self._describe(key)))
        return Response(self._objects[key][request.range.ranges[0][0] : request.range.ranges[0][1]], 206)

    def _describe(self, key):
        return {"kind": "storage#object", "bucket": BUCKET, "name": key, "size": str(len(self._objects[key]))}
