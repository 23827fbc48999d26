"""What a run may reach: the production lock, confinement, and where credentials go."""
