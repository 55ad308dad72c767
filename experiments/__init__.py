"""Joins the simulator to the rest: the demo, `--simulate`, and the papers' experiments."""
