import re

import httpx
import pytest
from support import cli, start_cli


class Served:
    """`wasptui serve` in a process of its own."""

    def __init__(self, arguments):
        self.process = start_cli("serve", "--port", "0", *arguments)
        self.log = self.process.stdout.readline()
        self.url = re.search(r"http://\S+", self.log)[0]
        self.client = httpx.Client(timeout=30, limits=httpx.Limits(max_connections=None), verify=False)

    def link(self, kind, name="test"):
        return cli("links", "--json", f"collections/{name}.toml").json["collections"][0][f"{kind}_url"]

    def folder(self, kind, path="collections"):
        return cli("links", "--json", path).json["folders"][0][f"{kind}_url"]

    def trigger(self, query="wait=20", name="test"):
        return self.client.post(f"{self.link('trigger', name)}?{query}")

    def get(self, url):
        """From this server, wherever the URL says that it is."""
        return self.client.get(self.url + url[url.index("/api") :])

    def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            self.log += "".join(self.process.communicate(timeout=30))
        return self.log


@pytest.fixture
def serve(project):
    project.collection({})
    started = []

    def start(*arguments):
        started.append(Served(arguments))
        return started[-1]

    yield start
    for each in started:
        each.stop()
        each.client.close()
