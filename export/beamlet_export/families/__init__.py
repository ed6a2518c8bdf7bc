"""Model families. A new one is a new file here, and nothing in the runtime."""
