"""What makes a map recognisable: the names of its places, and a backdrop. No trip has a say."""
