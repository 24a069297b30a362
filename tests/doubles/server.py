"""One loopback endpoint for every double. botocore's models route the requests and judge both directions.

A double is an object with `services`, a tuple of botocore service names, and a snake_case method for each operation
that it offers. A method takes the request's members as a dict and returns the reply's, or raises ServiceError.
"""

import base64
import json
import logging
import re
import threading
from datetime import datetime
from functools import cache
from urllib.parse import unquote

import botocore.session
from botocore import xform_name
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

_ACTIONS = {"Converse": "InvokeModel"}  # where IAM has another name
_SIGNATURE = re.compile(r"Credential=(?P<caller>[^/]+)/[^/]+/[^/]+/(?P<service>[^/]+)/")


class ServiceError(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


class Unlisted(str):
    """A value that the real service was seen to return, although botocore's model does not list it."""

    __slots__ = ()


def invalid(message):
    return ServiceError("ValidationException", message)


class Server:
    """`authorize(access_key, action, resource)` stands for IAM, and asks the double's `resource(request)`.

    `services` announces doubles that will be added later. `fallback` is a WSGI application for all other services.
    """

    def __init__(self, *doubles, services=(), authorize=None, fallback=None, host="127.0.0.1", port=0):
        self.services, self.authorize, self.fallback = set(services), authorize, fallback
        self.calls = []  # (operation, error code or None)
        self._routes = []
        for double in doubles:
            self.add(double)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._http = make_server(host, port, self._application, threaded=True)
        self.url = f"http://{host}:{self._http.port}"

    def add(self, double, only=lambda request: True):
        """`only` says which requests are for this double. The others go to an earlier one."""
        self.services.update(double.services)
        for service in double.services:
            model = _model(service)
            offered = [name for name in model.operation_names if hasattr(double, xform_name(name))]
            self._routes[:0] = [(model.operation_model(name), double, only) for name in offered]  # the newest wins

    @property
    def environment(self):
        """The variables that send boto3 here for the doubles' services, and for no others."""
        names = {_model(service).service_id.upper().replace(" ", "_") for service in self.services}
        return {f"AWS_ENDPOINT_URL_{name}": self.url for name in names}

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def _application(self, environ, start_response):
        request = Request(environ)
        signature = _SIGNATURE.search(request.headers.get("Authorization", ""))
        for operation, double, only in self._routes if signature else ():
            if (from_path := _match(operation, request, signature["service"])) is not None:
                members = json.loads(request.get_data() or "{}") | from_path
                if only(members):
                    return self._answer(operation, double, members, signature["caller"])(environ, start_response)
        unknown = Response("No double offers this operation.", 400, {"x-amzn-ErrorType": "UnknownOperationException"})
        return (self.fallback or unknown)(environ, start_response)

    def _answer(self, operation, double, members, caller):
        try:
            for violation in violations(operation.input_shape, members):
                raise invalid(f"1 validation error detected: {violation}")
            action = f"{operation.service_model.signing_name}:{_ACTIONS.get(operation.name, operation.name)}"
            if self.authorize and not self.authorize(caller, action, double.resource(members)):
                raise ServiceError("AccessDeniedException", f"User: {caller} is not authorized to perform: {action}")
            reply = getattr(double, xform_name(operation.name))(members)
        except ServiceError as error:
            self.calls.append((operation.name, error.code))
            shape = next((shape for shape in operation.error_shapes if shape.name == error.code), None)
            status = shape.metadata.get("error", {}).get("httpStatusCode", 400) if shape else 400
            return _json({"__type": error.code, "message": str(error)}, status, {"x-amzn-ErrorType": error.code})
        self.calls.append((operation.name, None))
        assert not (faults := list(violations(operation.output_shape, reply))), f"AWS could not reply so: {faults}"
        return _json(reply, operation.http.get("responseCode", 200))


@cache
def _model(service):
    return botocore.session.get_session().get_service_model(service)


def _match(operation, request, signing_name):
    """The members in the request's path, or None if the request is for another operation."""
    service = operation.service_model
    if service.signing_name != signing_name or request.method != operation.http["method"]:
        return None
    if target := request.headers.get("X-Amz-Target"):
        return {} if target == f"{service.metadata.get('targetPrefix')}.{operation.name}" else None
    pattern = re.sub(r"\{(\w+)\+?\}", r"(?P<\1>[^/]+)", operation.http["requestUri"])
    found = re.fullmatch(pattern, request.environ["RAW_URI"].partition("?")[0])  # an ARN's slashes are still escaped
    return found and {name: unquote(value) for name, value in found.groupdict().items()}


def violations(shape, value, path="request"):
    """What AWS checks and botocore does not: patterns, enums, maximums and unions, along with the rest."""
    rules, kind = shape.metadata, shape.type_name
    if rules.get("document") or kind in ("timestamp", "boolean"):
        return
    if kind == "structure":
        yield from (f"{path}.{name} is required" for name in rules.get("required", ()) if name not in value)
        if rules.get("union") and len(value) != 1:
            yield f"{path} must have exactly one member"
        for name, member in value.items():
            if name in shape.members:
                yield from violations(shape.members[name], member, f"{path}.{name}")
            else:
                yield f"{path}.{name} is unknown"
        return
    if kind == "blob" and isinstance(value, str):
        value = base64.b64decode(value)
    size = value if isinstance(value, int | float) else len(value)
    if not rules.get("min", size) <= size <= rules.get("max", size):
        yield f"{path} must lie between {rules.get('min')} and {rules.get('max')}"
    if "enum" in rules and value not in rules["enum"] and not isinstance(value, Unlisted):
        yield f"{path} must be one of {rules['enum']}"
    if "pattern" in rules and not re.fullmatch(rules["pattern"], value):
        yield f"{path} must satisfy the pattern {rules['pattern']}"
    for index, member in enumerate(value if kind == "list" else ()):
        yield from violations(shape.member, member, f"{path}.{index}")
    for key, member in value.items() if kind == "map" else ():
        yield from violations(shape.key, key, f"a key of {path}")
        yield from violations(shape.value, member, f"{path}.{key}")


def _json(body, status, headers=None):
    def encode(value):
        return value.isoformat() if isinstance(value, datetime) else base64.b64encode(value).decode()

    return Response(json.dumps(body, default=encode), status, headers, content_type="application/json")
