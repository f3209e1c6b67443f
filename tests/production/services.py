"""Processes and databases that a test makes for itself, and takes away again."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from urllib.parse import urlsplit

import psycopg

from tests.waiting import eventually

ROOT = Path(__file__).parents[2]

_NOT_INHERITED = "REDIS_URL", "PYTHONDONTWRITEBYTECODE"  # without bytecode, every start takes seconds


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def new_database(server_url):
    name = f"recommender_ops_{token_hex(4)}"
    with psycopg.connect(urlsplit(server_url)._replace(path="/postgres").geturl(), autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Process:
    """A command and its children. Its temporary folder is its own, as on a machine of its own."""

    def __init__(self, command, folder, environment, port=None):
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
                self.command, cwd=ROOT, env=self.environment, stdout=log, stderr=log, start_new_session=True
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

    def __init__(self, stack, folder):
        self.stack, self.folder, self.environment, self.processes = stack, folder, {}, []

    def start(self, *command, port=None, **environment):
        folder = self.folder / f"{len(self.processes)}-{Path(command[0]).name}"
        self.processes.append(process := Process(command, folder, self.environment | environment, port))
        self.stack.callback(process.kill)
        return process

    def start_redis(self, *command):
        port, command = free_port(), command or ("redis-server", "--save", "")
        redis = self.start(*command, "--bind", "127.0.0.1", "--port", port, "--dir", self.folder, port=port)
        self.environment["REDIS_URL"] = f"redis://127.0.0.1:{port}/0"
        return redis.ready()
