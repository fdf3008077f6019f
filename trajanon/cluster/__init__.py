"""Reading and cleaning fixes on Dask, a partition of people at a time."""
