"""A terminal workbench for API tests. From Python, `run` and `run_async` run collections."""

from wasptui.version import __version__
lazy from wasptui.core.errors import LoadError
lazy from wasptui.python_api import CheckReport, Result, StepReport, run, run_async

__all__ = ["CheckReport", "LoadError", "Result", "StepReport", "__version__", "run", "run_async"]
