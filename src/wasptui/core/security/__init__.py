"""`wasptui security`: a suite's own requests, repeated with one thing changed."""
