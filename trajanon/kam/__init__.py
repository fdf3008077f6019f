"""k-anonymization of cell sequences."""
