"""The kinds of step. Each owns its keys, and how it is sent."""
