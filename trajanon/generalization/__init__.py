"""From trips to cells and cell sequences, after Andrienko and Andrienko (2011)."""
