"""The small languages inside a collection: variables, paths and checks."""
