"""Trials that the tests run a few times and the benchmarks many. Neither of those imports the other."""
