"""From fixes to clean trips. But for copies, each person is handled alone."""
