"""Reading fixes on Dask, a chunk of rows at a time."""
