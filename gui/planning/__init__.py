"""The form that writes a plan."""
