"""What a collection and its steps are, and how their keys are described."""
