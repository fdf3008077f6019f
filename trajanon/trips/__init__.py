"""The table of trips and their paths: cleaning fixes, splitting them into trips, time slots."""
