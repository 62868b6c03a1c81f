import json
import os
import shutil
import socket

import pytest

from support.host_model import HostModel
from support.real_clients import CLIENTS, NOISE


@pytest.fixture
def program():
    def find(*names):
        return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on the PATH")

    return find


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def scripted(tmp_path):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("real clients are run only in a network namespace with nothing but loopback")
    with HostModel(lambda _: "Noted.") as model:
        yield model
    (tmp_path / "requests.json").write_text(json.dumps(model.requests, indent=1))  # to look into a failure


@pytest.fixture
def real_client(scripted, project, home, monkeypatch):
    """Sets up a kind of client as its user would have it, before our install."""

    def set_up(kind):
        host = kind(project, home, scripted.url)
        if not os.path.exists(host.program):
            pytest.skip(f"there is no {host.program}")
        for name, value in host.variables().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("PATH", os.path.abspath(CLIENTS), prepend=os.pathsep)
        project.write("/notes.txt", NOISE)
        host.set_up()
        project.commit()
        project.run("config", "auto_compact", "off")
        project.run("config", "capture_scripted", "true")  # the clients are run headless
        return host

    return set_up
