"""Reading files and tables: detect how they are written, make a plan, and parse by that plan."""
