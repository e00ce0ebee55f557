import json
import os
import subprocess
import sys

import pytest

from sparse_missing import cli

# JupyterLab is set up as usual, and reports its settings in place of serving.
REPORT = """
import json, os, sys
from jupyter_server.serverapp import ServerApp
from sparse_missing.cli import main

os.geteuid = lambda: 0
ServerApp.init_httpserver = lambda server: None
ServerApp.start = lambda server: print(json.dumps({
    "port": server.port,
    "allow_root": server.allow_root,
    "settings": {k: v for k, v in server.web_app.settings.items() if isinstance(v, int)},
}))
main(sys.argv[1:])
"""


def report(folder, *options):
    homes = {f"JUPYTER_{kind}_DIR": str(folder) for kind in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-c", REPORT, "lab", *options]
    output = subprocess.check_output(command, cwd=folder, env=os.environ | homes, text=True)
    return output, json.loads(output.splitlines()[-1])


@pytest.mark.parametrize(
    ("arguments", "folder"),
    [
        ("--port 8890", "sparse-missing-notebooks"),
        ("--port 8890 mine", "mine"),
        ("--no-browser mine --ServerApp.ip 127.0.0.1", "mine"),
    ],
)
def test_an_options_value_is_not_the_folder(tmp_path, monkeypatch, arguments, folder):
    monkeypatch.chdir(tmp_path)
    cli.main(["lab", "--copy-only", *arguments.split()])
    assert [path.name for path in tmp_path.iterdir()] == [folder]


def test_it_starts_as_root_and_keeps_the_users_settings(tmp_path):
    (tmp_path / "jupyter_server_config.py").write_text("c.ServerApp.tornado_settings = {'mine': 7}")
    output, server = report(tmp_path, "--port", "8890")
    assert "runs as root" in output
    assert (server["port"], server["allow_root"]) == (8890, True)
    assert server["settings"]["mine"] == 7
    assert server["settings"]["websocket_max_message_size"] == 2**30


def test_root_without_a_token_is_left_to_jupyterlab_to_refuse(tmp_path):
    assert not report(tmp_path, "--IdentityProvider.token=")[1]["allow_root"]
