"""Changing collections the way a careful person would: in place, and without losing anything."""
