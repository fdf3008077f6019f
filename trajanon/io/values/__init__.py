"""Converting stored columns to ids, times and coordinates."""
