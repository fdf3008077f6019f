"""Files in, release folders out."""
