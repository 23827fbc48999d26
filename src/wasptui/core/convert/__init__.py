"""Other tools' requests in, curl commands out."""
