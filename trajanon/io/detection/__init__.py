"""Finding out what the columns of an input mean. The result is a plan for parsing it."""
