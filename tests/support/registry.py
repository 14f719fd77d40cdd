"""A schema registry on loopback. It follows Confluent's documented API, not an observed server."""

import json
import re
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import fastavro

MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"
_PROMOTIONS = {
    "int": ("long", "float", "double"),
    "long": ("float", "double"),
    "float": ("double",),
    "string": ("bytes",),
    "bytes": ("string",),
}


class _ApiError(Exception):
    """Its arguments are the error code, whose first three digits are the status, and the message."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, dict(self.headers)))
        try:
            status, reply = self.server.canned or (200, self._answer(content))
        except _ApiError as error:
            code, message = error.args
            status, reply = int(str(code)[:3]), {"error_code": code, "message": message}
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", MEDIA_TYPE)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def _answer(self, content):
        server, address = self.server, urlsplit(self.path)
        expected = server.user_info and f"Basic {b64encode(server.user_info.encode()).decode()}"
        if expected and self.headers["Authorization"] != expected:
            raise _ApiError(401, "Unauthorized")
        if content and self.headers["Content-Type"] not in (MEDIA_TYPE, "application/json"):
            raise _ApiError(415, "HTTP 415 Unsupported Media Type")
        route = re.fullmatch(r"(/compatibility)?/subjects/([^/]+)/versions(?:/([^/]+))?", address.path)
        match self.command, *(route.groups() if route else ()):
            case "GET", None, subject, str(version):
                return server.version(unquote(subject), version)
            case "POST", None, subject, None:
                return {"id": server.register(unquote(subject), json.loads(content)["schema"])}
            case "POST", "/compatibility", subject, version if version or server.checks_all_versions:
                server.version(unquote(subject), version or "latest")
                reasons = server.incompatibilities(unquote(subject), json.loads(content)["schema"])
                is_verbose = parse_qs(address.query).get("verbose") == ["true"]
                return {"is_compatible": not reasons} | ({"messages": reasons} if is_verbose else {})
        raise _ApiError(404, "HTTP 404 Not Found")

    def log_message(self, *_):
        pass


class RegistryServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.subjects = {}
        """The versions of each, oldest first."""
        self.compatibility = "BACKWARD"
        self.checks_all_versions = True
        """Karapace and Redpanda have no such route."""
        self.user_info = None
        """`user:password`, to demand it."""
        self.canned = None
        """A status and a body, to answer everything with."""
        self.requests = []
        self._ids = {}

    def add(self, subject, schema, **details):
        """Stores a version unchecked. `details` are `schemaType` and `references`."""
        versions = self.subjects.setdefault(subject, [])
        schema_id = self._ids.setdefault(schema, len(self._ids) + 1)
        versions.append(
            {"subject": subject, "version": len(versions) + 1, "id": schema_id, "schema": schema, **details}
        )
        return schema_id

    def version(self, subject, version):
        if subject not in self.subjects:
            raise _ApiError(40401, f"Subject '{subject}' not found.")
        if version != "latest" and not (version.isdigit() and int(version)):
            raise _ApiError(42202, f"The specified version '{version}' is not a valid version id.")
        if version != "latest" and int(version) > len(self.subjects[subject]):
            raise _ApiError(40402, f"Version {version} not found.")
        return self.subjects[subject][-1 if version == "latest" else int(version) - 1]

    def register(self, subject, schema):
        if any(known["schema"] == schema for known in self.subjects.get(subject, ())):
            return self._ids[schema]
        if reasons := self.incompatibilities(subject, schema):
            raise _ApiError(409, f"Schema being registered is incompatible with an earlier schema: {reasons}")
        return self.add(subject, schema)

    def incompatibilities(self, subject, schema):
        new, level, reasons = _parsed(schema), self.compatibility, []
        for known in self.subjects.get(subject, [])[0 if level.endswith("_TRANSITIVE") else -1 :]:
            old = _parsed(known["schema"])
            if level.startswith(("BACKWARD", "FULL")):
                reasons += _unreadable(new, old, "")
            if level.startswith(("FORWARD", "FULL")):
                reasons += _unreadable(old, new, "")
        return reasons


def _parsed(schema):
    try:
        return fastavro.parse_schema(json.loads(schema), expand=True)
    except Exception as error:
        raise _ApiError(42201, f"Invalid schema: {error}") from None


def _unreadable(reader, writer, path):
    """Avro's rules of schema resolution."""
    if isinstance(writer, list):
        return [reason for branch in writer for reason in _unreadable(reader, branch, path)]
    if isinstance(reader, list):
        fits = any(not _unreadable(branch, writer, path) for branch in reader)
        return [] if fits else [f"MISSING_UNION_BRANCH at {path}"]
    reader, writer = ({"type": each} if isinstance(each, str) else each for each in (reader, writer))
    kind = reader["type"]
    if kind != writer["type"]:
        return [] if kind in _PROMOTIONS.get(writer["type"], ()) else [f"TYPE_MISMATCH at {path}"]
    if reader.get("name", "").split(".")[-1] != writer.get("name", "").split(".")[-1]:
        return [f"NAME_MISMATCH at {path or '/'}"]
    if kind == "enum" and "default" not in reader and set(writer["symbols"]) - set(reader["symbols"]):
        return [f"MISSING_ENUM_SYMBOLS at {path}"]
    if inner := {"array": "items", "map": "values"}.get(kind):
        return _unreadable(reader[inner], writer[inner], path)
    written, reasons = {field["name"]: field["type"] for field in writer.get("fields", ())}, []
    for field in reader.get("fields", ()):
        place = f"{path}/{field['name']}"
        if name := next(
            (each for each in (field["name"], *field.get("aliases", ())) if each in written), None
        ):
            reasons += _unreadable(field["type"], written[name], place)
        elif "default" not in field:
            reasons.append(f"READER_FIELD_MISSING_DEFAULT_VALUE at {place}")
    return reasons
