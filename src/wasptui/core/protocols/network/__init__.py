"""Reaching a server, whatever is then said to it: URLs, routes, TLS and cookies."""
