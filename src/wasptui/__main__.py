import sys

from wasptui.cli import main

sys.exit(main())
