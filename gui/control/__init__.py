"""Starting a test, and talking to its runner."""
