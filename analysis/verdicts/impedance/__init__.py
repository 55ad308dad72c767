"""Weighs a patch's sweeps against its history."""
