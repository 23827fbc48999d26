"""SIGKILL in the middle of writes. For a long run: `cd tests; python -m support.killing KILLS`."""

import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from support import Project, cli
from wasptui.core.collection.discovery import find_collections

# Each writes until it is killed, and prints a line just before every write.
SAVING = """
from pathlib import Path
from wasptui.core.editing.document import Document, Version
path = Path("collections/test.toml")
document = Document(path, Version(path.read_text()))
texts = [Path(name).read_text() for name in "ab"]
while True:
    document.change(Version(texts[document.saved_text == texts[0]]))
    print(flush=True)
    document.save()
"""
RECORDING = """
import os, sys
from wasptui.cli import main
from wasptui.core import database, limits
limits.HISTORY_RUNS = 3
sys.stdout = open(os.devnull, "w")
writing = database.Database.writing
database.Database.writing = lambda self: os.write(1, b"\\n") and writing(self)
while True:
    main(["run"])
"""


def kill(script, folder, delay):
    with subprocess.Popen([sys.executable, "-c", script], cwd=folder, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(delay)
        process.kill()
    assert process.returncode == -signal.SIGKILL


def kill_saves(project, kills):
    """Gives the number of kills that left a temporary file, and so came in the middle of a write."""
    chance = random.Random(0)
    texts = [f"# {letter * 500_000}\n[[step]]\nurl = '/{letter}'\n" for letter in "ab"]
    for name, text in zip("ab", texts, strict=True):
        project.write(name, text)
    path = project.write("collections/test.toml", texts[0])
    for _ in range(kills):
        kill(SAVING, project.root, chance.uniform(0, 0.02))
        found = find_collections([path.parent])
        assert ([each.path for each in found.collections], found.broken) == ([path], {})
        assert path.read_text() in texts
    return len([*path.parent.iterdir()]) - 1


def kill_recordings(project, kills):
    """Gives the number of kills that left a journal. The project must be the working directory."""
    chance, journals = random.Random(0), 0
    project.collection(*({"mock": {"json": {"a": chance.randbytes(20_000).hex()}}} for _ in range(10)))
    for _ in range(kills):
        kill(RECORDING, project.root, chance.uniform(0, 0.004))
        journals += any(project.root.glob(".wasptui/*-journal"))
        listed = cli("history", "--json")
        assert listed.code == 0, listed.err
        for run in listed.json["runs"]:
            assert cli("history", run["run_id"], "--json").json["steps_passed"] == 10
    after = cli("run", "--gate", "regression")
    assert (after.code, "warning" in after.out) == (0, False)
    with closing(sqlite3.connect(next(project.root.glob(".wasptui/history*")))) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return journals


if __name__ == "__main__":
    for killer in (kill_saves, kill_recordings):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            project = Project(Path(folder), "http://unused.test")
            project.configure()
            print(f"{killer.__name__}: no damage; {killer(project, int(sys.argv[1]))} kills came mid-write")
