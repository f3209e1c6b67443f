"""Processes and databases that a test makes for itself, and takes away again."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from urllib.parse import urlsplit

import psycopg

from tests.waiting import eventually

ROOT = Path(__file__).parents[2]

PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")

_NOT_INHERITED = "REDIS_URL", "PYTHONDONTWRITEBYTECODE"  # without bytecode, every start takes seconds


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def new_database(server_url, *, copy=False):
    """An empty database on that server, or a copy of the one that the URL names."""
    template = f"TEMPLATE {urlsplit(server_url).path[1:]}" if copy else ""
    name = f"recommender_ops_{token_hex(4)}"
    with psycopg.connect(urlsplit(server_url)._replace(path="/postgres").geturl(), autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} {template}")
        try:
            yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Process:
    """A command and its children. Its temporary folder is its own, as on a machine of its own."""

    def __init__(self, command, folder, environment, port=None, cwd=ROOT):
        self.cwd = cwd
        folder.mkdir(exist_ok=True)
        self.command, self.folder, self.port = list(map(str, command)), folder, port
        inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = inherited | {
            "PATH": path,
            "OMP_WAIT_POLICY": "passive",
            "OPENBLAS_NUM_THREADS": "1",
            "TMPDIR": str(folder),
            **environment,
        }
        self.start()

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.popen = subprocess.Popen(
                self.command,
                cwd=self.cwd,
                env=self.environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def ready(self):
        eventually(lambda: is_listening(self.port) or self.popen.poll() is not None)
        assert self.popen.poll() is None, self.log
        return self

    def succeeds(self):
        assert self.popen.wait(600) == 0, self.log
        return self.log

    def signal(self, number):
        if self.popen.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.popen.pid, number)

    def kill(self):
        if self.popen.poll() is not None:
            return
        self.signal(signal.SIGKILL)
        self.popen.wait()
        if self.port:
            eventually(lambda: not is_listening(self.port))

    @contextmanager
    def frozen(self):
        self.signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.signal(signal.SIGCONT)

    @contextmanager
    def down(self):
        self.kill()
        try:
            yield
        finally:
            self.start()
            if self.port:
                self.ready()


class Machines:
    """Starts processes, each with a folder of its own, and has `stack` end them."""

    def __init__(self, stack, folder, cwd=ROOT):
        self.cwd = cwd
        self.stack, self.folder, self.environment, self.processes = stack, folder, {}, []

    def start(self, *command, port=None, **environment):
        folder = self.folder / f"{len(self.processes)}-{Path(command[0]).name}"
        process = Process(command, folder, self.environment | environment, port, self.cwd)
        self.processes.append(process)
        self.stack.callback(process.kill)
        return process

    def start_redis(self, *command):
        port, command = free_port(), command or ("redis-server", "--save", "")
        redis = self.start(*command, "--bind", "127.0.0.1", "--port", port, "--dir", self.folder, port=port)
        self.environment["REDIS_URL"] = f"redis://127.0.0.1:{port}/0"
        return redis.ready()

    def start_pgbouncer(self, database_url):
        """Returns the database's URL through the pooler."""
        server, port = urlsplit(database_url), free_port()
        login = f"user={server.username}" + (f" password={server.password}" if server.password else "")
        config = self.folder / "pgbouncer.ini"
        config.write_text(
            f"[databases]\n* = host={server.hostname} port={server.port or 5432} {login}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
        )
        unprivileged = ["--user=nobody"] if os.geteuid() == 0 else []  # it refuses to run as root
        self.start(PGBOUNCER, *unprivileged, config, port=port).ready()
        pooled_url = server._replace(netloc=f"{server.username}@127.0.0.1:{port}").geturl()
        # Several server connections now take turns, so no two transactions in a row share one.
        with ExitStack() as clients:
            for _ in range(3):
                clients.enter_context(psycopg.connect(pooled_url)).execute("SELECT 1")
        return pooled_url
