"""Recognising credentials, and hiding them in whatever is shown, stored or forwarded."""
