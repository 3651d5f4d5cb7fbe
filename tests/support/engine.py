"""Stand-ins for a Docker engine, its registry and NVIDIA's tag look-up, on the test's own sockets.

The engine speaks the part of the Engine API that Cellsight and the docker client need to pull,
create, copy, start, list and remove. A started container really listens on its published ports
(always on loopback), where it plays Nsight Streamer's page: `/health`, and behind the password
the name and digest of the report that DEVTOOL_CMD names.
"""

import base64
import hashlib
import io
import json
import posixpath
import re
import secrets
import ssl
import tarfile
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

from support.small_http import RefusedError, serve, stop

API_VERSION = "1.47"
OLDEST_API_VERSION = "1.44"
NSYS_IMAGE = "nvcr.io/nvidia/devtools/nsight-streamer-nsys"
NCU_IMAGE = "nvcr.io/nvidia/devtools/nsight-streamer-ncu"
GUI_COMMAND = "/opt/tool/gui --flag"
NEWEST_TAG = "2026.2.1"


class Container:
    def __init__(self, name, config, image_env):
        self.id = secrets.token_hex(32)
        self.name = name
        self.config = config
        self.labels = config.get("Labels") or {}
        self.env = dict(entry.split("=", 1) for entry in image_env + (config.get("Env") or []))
        bindings = (config.get("HostConfig") or {}).get("PortBindings") or {}
        #: {port inside: (host address, host port)}
        self.ports = {
            int(key.split("/")[0]): (binding["HostIp"], int(binding["HostPort"]))
            for key, [binding] in bindings.items()
            if key in (config.get("ExposedPorts") or {})
        }
        self.files = {}
        self.state = "created"
        self.exit_code = 0
        self.output = ""
        self.page_loads = 0
        self._servers = []

    def start(self):
        tls = self._tls() if self.env.get("SELKIES_ENABLE_HTTPS") == "true" else None
        for _, port in self.ports.values():
            self._servers.append(serve(self._answer, port, tls=tls))
        self.state = "running"

    def end(self, exit_code=0, output=""):
        self.exit_code, self.output, self.state = exit_code, output, "exited"
        while self._servers:
            stop(self._servers.pop())

    def _tls(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.NamedTemporaryFile() as pem:
            pem.writelines(self.files[self.env[f"SELKIES_HTTPS_{x}"]] for x in ("CERT", "KEY"))
            pem.flush()
            context.load_cert_chain(pem.name)
        return context

    def _answer(self, request):
        login = base64.b64encode(f"{self.env['WEB_USERNAME']}:{self.env['WEB_PASSWORD']}".encode())
        if request.route == "/health":
            request.reply(200, b"OK")
        elif request.headers.get("Authorization") != f"Basic {login.decode()}":
            request.reply(401, WWW_Authenticate='Basic realm="streamer"')
        elif request.route == "/":
            self.page_loads += 1
            path = self.env["DEVTOOL_CMD"].split()[-1]
            text = f"<h1>{path}</h1><p>{hashlib.sha256(self.files[path]).hexdigest()}</p>"
            request.reply(200, text.encode(), Content_Type="text/html", Cache_Control="no-store")
        else:
            request.reply(404)

    def summary(self):
        ports = [
            {"IP": host or "0.0.0.0", "PrivatePort": inside, "PublicPort": port, "Type": "tcp"}
            for inside, (host, port) in self.ports.items()
        ]
        return {
            "Id": self.id,
            "Names": [f"/{self.name}"],
            "Image": self.config["Image"],
            "Labels": self.labels,
            "State": self.state,
            "Ports": ports if self.state == "running" else [],
        }

    def details(self):
        running = self.state == "running"
        return {
            "Id": self.id,
            "Name": f"/{self.name}",
            "Config": self.config,
            "State": {"Status": self.state, "Running": running, "ExitCode": self.exit_code},
            "NetworkSettings": {"Networks": {"bridge": {"IPAddress": ""}}},
        }


class Engine:
    """Give Jupyter `env`, and Cellsight the `ui` settings in `settings`.

    It listens on a unix socket, or with `tcp` on loopback (through the SSLContext `tls`, if given).
    """

    def __init__(self, tcp=False, tls=None):
        self.containers = {}
        self._pull_may_end = threading.Event()
        self.reset()
        self._folder = tempfile.TemporaryDirectory(prefix="engine-")
        self.socket = Path(self._folder.name, "docker.sock")
        self._server = serve(self._answer, socket_path=None if tcp else self.socket, tls=tls)
        self._lookup = serve(self._answer_lookup)
        host = f"tcp://127.0.0.1:{self._server.server_port}" if tcp else f"unix://{self.socket}"
        self.env = {"DOCKER_HOST": host, "DOCKER_TLS_VERIFY": "", "no_proxy": "127.0.0.1,localhost"}
        lookup_url = f"http://127.0.0.1:{self._lookup.server_port}/v2/repos/"
        self.settings = {"enabled": True, "tagLookupUrl": lookup_url}

    def reset(self):
        for container in list(self.containers.values()):
            container.end()
        self.containers = {}
        self._pull_may_end.set()
        #: {reference: its environment}, on the engine and in the registry. A registry entry that
        #: is a text breaks the pull halfway, with that message.
        self.images = {}
        self.registry = {
            f"{image}:{tag}": [f"DEVTOOL_CMD={GUI_COMMAND}"]
            for image, known_tag in ((NSYS_IMAGE, "2026.1.1"), (NCU_IMAGE, "2025.4.1"))
            for tag in (known_tag, NEWEST_TAG)
        }
        #: What the look-up answers; None makes it fail.
        self.newest_tag = NEWEST_TAG
        #: Host ports that are taken in a way that only the engine can see.
        self.taken_ports = set()
        #: {pattern of "METHOD /path": (status, message)}
        self.refusals = {}
        #: Called with each container once it runs.
        self.on_start = lambda container: None
        self.requests, self.lookups, self.pulls = [], [], []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.reset()
        stop(self._server)
        stop(self._lookup)
        self._folder.cleanup()

    def add_image(self, reference):
        self.images[reference] = [f"DEVTOOL_CMD={GUI_COMMAND}"]

    def container_of(self, streamer):
        return self.containers[f"cellsight-{streamer['id']}"]

    @contextmanager
    def pull_held(self):
        """Keeps pulls waiting, with one of two equal layers downloaded: a quarter of the work."""
        self._pull_may_end.clear()
        try:
            yield
        finally:
            self._pull_may_end.set()

    def _answer_lookup(self, request):
        self.lookups.append(request.route)
        if self.newest_tag is None:
            raise RefusedError(503, "unavailable")
        request.reply(200, {"latestTag": self.newest_tag})

    def _answer(self, request):
        version, path = re.fullmatch(r"(?:/v([\d.]+))?(/.*)", request.route).groups()
        line = f"{request.command} {path}"
        self.requests.append(line)
        if version and not OLDEST_API_VERSION <= version <= API_VERSION:
            raise RefusedError(400, f"client version {version} is not supported")
        for pattern, refusal in list(self.refusals.items()):
            if re.fullmatch(pattern, line):
                raise RefusedError(*refusal)
        routes = {
            r"(?:GET|HEAD) /_ping": lambda _: request.reply(200, b"OK", Api_Version=API_VERSION),
            r"GET /version": self._version,
            r"GET /images/json": self._list_images,
            r"POST /images/create": self._pull,
            r"GET /images/(.+)/json": self._inspect_image,
            r"GET /containers/json": self._list_containers,
            r"POST /containers/create": self._create,
            r"GET /containers/(.+)/json": self._inspect,
            r"HEAD /containers/(.+)/archive": self._stat,
            r"PUT /containers/(.+)/archive": self._extract,
            r"POST /containers/(.+)/start": self._start,
            r"GET /containers/(.+)/logs": self._logs,
            r"DELETE /containers/(.+)": self._remove,
        }
        for pattern, handle in routes.items():
            if match := re.fullmatch(pattern, line):
                return handle(request, *match.groups())
        raise RefusedError(404, "page not found")

    def _version(self, request):
        versions = {"ApiVersion": API_VERSION, "MinAPIVersion": OLDEST_API_VERSION}
        request.reply(200, {"Version": "27.5.1", "Os": "linux", **versions})

    def _image_env(self, reference):
        if reference not in self.images:
            raise RefusedError(404, f"No such image: {reference}")
        return self.images[reference]

    def _inspect_image(self, request, reference):
        request.reply(200, {"RepoTags": [reference], "Config": {"Env": self._image_env(reference)}})

    def _list_images(self, request):
        names = _filter(request, "reference")
        images = [
            {"Id": f"sha256:{hashlib.sha256(each.encode()).hexdigest()}", "RepoTags": [each]}
            for each in self.images
            if not names or each.rpartition(":")[0] in names
        ]
        request.reply(200, images)

    def _pull(self, request):
        reference = f"{request.query['fromImage']}:{request.query['tag']}"
        self.pulls.append(reference)
        if reference not in self.registry:
            raise RefusedError(404, f"manifest for {reference} not found: manifest unknown")
        request.begin(200, Content_Type="application/json", Transfer_Encoding="chunked")
        for news in self._pull_news(reference, self.registry[reference], self.images):
            line = json.dumps(news).encode() + b"\r\n"
            # Nothing promises that a line comes in one piece.
            request.send_chunk(line[:20])
            request.send_chunk(line[20:])
        request.send_chunk(b"")

    def _pull_news(self, reference, entry, images):
        def step(layer, status, current=None):
            detail = {} if current is None else {"current": current, "total": 1000}
            return {"status": status, "progressDetail": detail, "id": layer * 12}

        name, _, tag = reference.rpartition(":")
        yield {"status": f"Pulling from {name.partition('/')[2]}", "id": tag}
        yield from (step("0", "Already exists"), *(step(x, "Pulling fs layer") for x in "ab"))
        yield from (step("a", "Downloading", 500), step("a", "Download complete"))
        self._pull_may_end.wait()
        if isinstance(entry, str):
            yield {"errorDetail": {"message": entry}, "error": entry}
            return
        yield from (step("b", "Downloading", 500), step("b", "Download complete"))
        for layer in "ab":
            yield from (step(layer, "Extracting", 500), step(layer, "Pull complete"))
        images[reference] = entry
        yield {"status": f"Status: Downloaded newer image for {reference}"}

    def _find(self, key):
        for container in list(self.containers.values()):
            if key in (container.name, container.id):
                return container
        raise RefusedError(404, f"No such container: {key}")

    def _list_containers(self, request):
        wanted = {tuple(label.split("=", 1)) for label in _filter(request, "label")}
        found = [
            container.summary()
            for container in list(self.containers.values())
            if wanted <= container.labels.items()
            and (container.state == "running" or _flag(request, "all"))
        ]
        request.reply(200, found)

    def _create(self, request):
        if request.headers.get("Content-Type") != "application/json":
            raise RefusedError(400, "unsupported Content-Type header: must be 'application/json'")
        name, config = request.query["name"], json.loads(request.body)
        if name in self.containers:
            raise RefusedError(409, f'Conflict. The container name "/{name}" is already in use')
        self.containers[name] = Container(name, config, self._image_env(config["Image"]))
        request.reply(201, {"Id": self.containers[name].id, "Warnings": []})

    def _inspect(self, request, key):
        request.reply(200, self._find(key).details())

    def _stat(self, request, key):
        self._find(key)
        folder_mode = 1 << 31
        about = base64.b64encode(json.dumps({"name": "tmp", "mode": folder_mode}).encode())
        found = request.query["path"].rstrip("/") == "/tmp"
        request.reply(200 if found else 404, X_Docker_Container_Path_Stat=about.decode())

    def _extract(self, request, key):
        container, folder = self._find(key), request.query["path"]
        if folder.rstrip("/") != "/tmp":
            raise RefusedError(404, f"Could not find the file {folder} in container {key}")
        with tarfile.open(fileobj=io.BytesIO(request.body)) as archive:
            for member in archive:
                # The image's user need not be the files' owner.
                if member.mode & 0o004:
                    content = archive.extractfile(member).read()
                    container.files[posixpath.join(folder, member.name)] = content
        request.reply(200)

    def _start(self, request, key):
        container = self._find(key)
        prefix = f"driver failed programming external connectivity on endpoint {container.name}"
        for host, port in container.ports.values():
            if port in self.taken_ports:
                bind = f"Bind for {host or '0.0.0.0'}:{port}"
                raise RefusedError(500, f"{prefix}: {bind} failed: port is already allocated")
        try:
            container.start()
        except OSError as error:
            container.end(128)
            raise RefusedError(500, f"{prefix}: {str(error).lower()}") from error
        self.on_start(container)
        request.reply(204)

    def _logs(self, request, key):
        container = self._find(key)
        output = container.output.encode()
        if container.config.get("Tty"):
            request.reply(200, output.replace(b"\n", b"\r\n"))
        else:
            request.reply(200, b"\1\0\0\0" + len(output).to_bytes(4, "big") + output)

    def _remove(self, request, key):
        container = self._find(key)
        if container.state == "running" and not _flag(request, "force"):
            raise RefusedError(409, f'cannot remove container "{key}": container is running')
        container.end()
        self.containers.pop(container.name, None)
        request.reply(204)


def _filter(request, name):
    """Clients send a filter's values as an array, or as the keys of an object."""
    return list(json.loads(request.query.get("filters", "{}")).get(name, []))


def _flag(request, name):
    return request.query.get(name, "").lower() not in ("", "0", "no", "false", "none")
