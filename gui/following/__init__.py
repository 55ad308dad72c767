"""Keeps up with a run, away from the thread that draws. Nothing here imports Qt."""
