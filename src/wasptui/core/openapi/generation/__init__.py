"""An OpenAPI spec as collections: importing it, measuring what is tested, and writing what is not."""
