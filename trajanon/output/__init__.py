"""Writing files, so that they appear whole and together, or not at all."""
