"""Speed and detection figures: `python -m benchmarks [TOPIC ...]`."""
