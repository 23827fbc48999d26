import sys

from wasptui.cli import launch

sys.exit(launch())
