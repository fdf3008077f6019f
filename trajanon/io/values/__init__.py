"""From columns as they were stored to ids, times and coordinates."""
