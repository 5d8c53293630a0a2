"""A real Tiltyard in a process of its own, and a voter who talks to it."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import httpx2
import psycopg
from websockets.sync.client import connect

ROOT = Path(__file__).parent.parent


def eventually(check, seconds=30):
    """Wait until `check` returns something true, and return that."""
    end = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.05)
    return result


def config_for(provider, models, judges=()):
    """Models and judges are named after their ids, in capitals."""
    lines = ["[[endpoints]]", 'name = "scripted-endpoint"', f'base_url = "{provider.url}"']
    for section, ids in (("models", models), ("judges", judges)):
        for each in ids:
            lines += [f"[[{section}]]", f'name = "{each.upper()}"', f'model = "{each}"']
            lines += ['endpoint = "scripted-endpoint"']
    return "\n".join(lines)


class Site:
    program, cwd = (sys.executable, "-m", "tiltyard"), ROOT

    def __init__(self, folder, **environment):
        self.folder = folder
        self.folder.mkdir(exist_ok=True)
        self.env = {**os.environ, "TILTYARD_DATA_DIR": str(folder / "data"), **environment}
        self.env = {"TILTYARD_STOP_SECONDS": "1", **self.env, "DJANGO_SETTINGS_MODULE": "tiltyard.settings"}
        self.database = environment.get("DATABASE_URL")
        if not self.database:
            self.env.pop("DATABASE_URL", None)
        self.processes = []
        self.port = 0

    def run(self, *arguments):
        command = [*self.program, *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=900, cwd=self.cwd)

    def output(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def spawn(self, *arguments, command=None):
        log = self.folder / f"process-{len(self.processes)}.log"
        with log.open("w") as file:
            full = [*(command or self.program), *map(str, arguments)]
            process = subprocess.Popen(full, env=self.env, stdout=file, stderr=file, cwd=self.cwd)
        process.log = log
        self.processes.append(process)
        return process

    def serve(self, config=None, *arguments):
        if config:
            (self.folder / "tiltyard.toml").write_text(config)
            arguments = ("--config", self.folder / "tiltyard.toml", *arguments)
        return self.wait_for(self.spawn("serve", "--port", self.port, *arguments))

    def wait_for(self, process, seconds=60):
        def address():
            assert process.poll() is None, process.log.read_text()
            return re.search(r"Tiltyard is at (http://\S+:(\d+))/", process.log.read_text())

        found = eventually(address, seconds)
        self.process, self.url, self.port = process, found[1], int(found[2])
        httpx2.get(f"{self.url}/battles/", timeout=30)
        return self

    @property
    def log(self):
        return "".join(process.log.read_text() for process in self.processes)

    def sql(self, query):
        if self.database:
            with psycopg.connect(self.database) as database:
                cursor = database.execute(query)
                return cursor.fetchall() if cursor.description else []
        with closing(sqlite3.connect(self.folder / "data" / "tiltyard.sqlite3", timeout=30)) as database, database:
            return database.execute(query).fetchall()

    def close(self):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            process.wait(30)


class Voter:
    def __init__(self, site, **options):
        self.site = site
        self.http = httpx2.Client(base_url=site.url, timeout=30, **options)
        self.id = re.search(r'data-id="(\w+)"', self.http.get("/").text)[1]

    def socket(self, url=None, **options):
        cookie = {"Cookie": "; ".join(map("=".join, self.http.cookies.items())), **options.pop("headers", {})}
        address = f"{(url or self.site.url).replace('http', 'ws')}/ws/battles/{self.id}/"
        return connect(address, additional_headers=cookie, **options)

    def start(self, prompt="Hello?"):
        self.id = self.http.post("/api/v1/battles/", json={"prompt": prompt}).json()["id"]
        return self

    def post(self, action, **body):
        return self.http.post(f"/api/v1/battles/{self.id}/{action}/", json=body)

    def battle(self):
        return self.http.get(f"/api/v1/battles/{self.id}/").json()

    def settled(self):
        return eventually(lambda: (b := self.battle())["turns"][-1]["status"] != "streaming" and b)

    def vote_for(self, word):
        last = self.settled()["turns"][-1]
        return self.post("vote", winner="model_a" if word in last["a"]["text"] else "model_b").json()

    def verdicts(self):
        def arrived():
            found = self.http.get(f"/api/v1/battles/{self.id}/verdicts/").json()
            return all(each["state"] != "pending" for each in found) and found

        return eventually(arrived)


def read_until(socket, wanted):
    """The frames up to and including the first for which `wanted` is true."""
    frames = [json.loads(socket.recv(30))]
    while not wanted(frames[-1]):
        frames.append(json.loads(socket.recv(30)))
    return frames


def ended(frame):
    return bool(frame.get("battle")) and frame["battle"]["turns"][-1]["status"] != "streaming"
