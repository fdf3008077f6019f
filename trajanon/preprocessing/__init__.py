"""From fixes to clean trips. Each person is handled alone, whoever else is in the data."""
