"""A terminal workbench for API tests."""

__version__ = "0.1.0"
