import runpy
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
import uvicorn
from websockets.sync.client import connect

from radiomap import sample
from radiomap.server import running
from radiomap.server.app import create_app
from radiomap.server.settings import Settings

TOKEN = "Test-Token-0123"
radio = runpy.run_path(Path(__file__).parents[1] / "collect/conftest.py")["radio"]


class Client(httpx.Client):
    def __init__(self, address, token):
        self.address, self.token = address.rstrip("/"), token
        headers = {"Authorization": f"Bearer {token}"}
        super().__init__(base_url=address, headers=headers, timeout=120, trust_env=False, verify=False)

    def ask(self, path, body=None, status=200):
        response = self.get(path) if body is None else self.post(path, json=body)
        assert response.status_code == status, response.text
        return response.json()

    def socket(self, path, **options):
        return connect(self.address.replace("http", "ws") + path, proxy=None, open_timeout=60, **options)


@pytest.fixture(scope="session")
def until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.03)
        return result

    return wait


@pytest.fixture
def serve():
    """Starts uvicorn on loopback in this process, and gives a client."""

    @contextmanager
    def serving(db, listener=None, **options):
        listener, told = listener or running.listen("127.0.0.1", 0), []
        app = create_app(Settings(str(db), TOKEN, **options), told.append)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with Client(running.address_of(listener)[0], TOKEN) as client:
                client.told = told
                yield client
        finally:
            server.should_exit = True
            thread.join()

    with ExitStack() as stack:
        yield lambda *words, **options: stack.enter_context(serving(*words, **options))


@pytest.fixture
def empty(serve, tmp_path):
    return serve(tmp_path / "site.db")


@pytest.fixture
def locating(serve, trained):
    return serve(trained.database.location)


@pytest.fixture
def spawn(command, tmp_path):
    """Starts the installed command in tmp_path, and interrupts it when the test ends."""
    processes = []

    def start(*words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(subprocess.Popen([command, *map(str, words)], cwd=tmp_path, text=True, **pipes))
        return processes[-1]

    yield start
    for process in reversed(processes):
        if process.returncode is None:
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=60)[1]


@pytest.fixture
def serve_command(spawn, monkeypatch):
    """Gives a client with the `process` and the `link` that it printed."""
    monkeypatch.delenv("RADIOMAP_TOKEN", raising=False)

    def start(*words):
        process = spawn("serve", "--port", 0, *words)
        link = process.stdout.readline().removeprefix("Open ").strip()
        assert link, process.stderr.read()
        client = Client(*link.partition("#token=")[::2])
        client.process, client.link = process, link
        return client

    return start


@pytest.fixture(scope="session")
def levels_of():
    """The scans of a table from `office`, as the API takes them."""
    return lambda table: [
        {ap: dbm for ap, dbm in row.items() if dbm is not None} for row in table[sample.AP_NAMES].to_dicts()
    ]
