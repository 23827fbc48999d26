"""Running collections, as a stream of events that ends in results."""
