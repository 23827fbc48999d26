"""Building a request and getting its response."""
