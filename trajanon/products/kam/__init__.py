"""The searches for routes that k people share."""
