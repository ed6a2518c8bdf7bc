"""Running text: a module for each format."""
