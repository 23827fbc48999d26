"""`python -m wasptui`."""

import sys

from wasptui.cli import launch

sys.exit(launch())
