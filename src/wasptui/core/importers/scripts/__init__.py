"""Test scripts, read and never run, as checks and extractions."""
