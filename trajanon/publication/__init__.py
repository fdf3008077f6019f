"""From a recipe to a verified release folder, and what is done with such a folder."""
