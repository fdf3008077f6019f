"""Origins and destinations over nested areas."""
