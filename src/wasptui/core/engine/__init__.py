"""Executing a step, and scheduling the steps of a run."""
