"""Other tools' requests, read into collections."""
