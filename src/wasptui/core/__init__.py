"""All the logic. Nothing here knows which front end is calling."""
