import os
import subprocess
import sys
import zipfile
from pathlib import Path

from support import cli_process

CHECKOUT = Path(__file__).parents[2]


def test_the_wheel_passes_the_demo_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, CHECKOUT]
    subprocess.run(build, check=True)
    site, elsewhere = tmp_path / "site", tmp_path / "elsewhere"
    elsewhere.mkdir()
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    options = {"cwd": elsewhere, "env": os.environ | {"PYTHONPATH": str(site)}}

    ask = [sys.executable, "-c", "from wasptui.demo import EXAMPLES; print(EXAMPLES)"]
    assert subprocess.check_output(ask, text=True, **options).startswith(str(site))
    assert "wasptui = wasptui.cli:launch" in next(site.glob("*.dist-info/entry_points.txt")).read_text()
    assert (site / "wasptui/demo/openapi.json").is_file()

    finished = cli_process("demo", "--run", **options)
    assert (finished.code, finished.err) == (0, ""), finished.out
    assert [badge for badge in ("MOCK", "RETRY 2", "PINNED") if badge not in finished.out] == []
    assert list(elsewhere.iterdir()) == []
