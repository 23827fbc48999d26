"""Past runs, and what has got worse since."""
