"""Collections that are not written yet: what every importer and the test generator produce."""
