"""A synthetic city, for the demo, the tests and the benchmarks. No real person is in it."""
