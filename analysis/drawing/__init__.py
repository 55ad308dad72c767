"""What the window and the report both draw, without the drawing: marks, the specimen, scales and tables."""
