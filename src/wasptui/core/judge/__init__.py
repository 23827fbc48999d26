"""English assertions: the models, their verdicts, and pins."""
