"""A network of streets, and the matching of trips to it."""
