"""Glossaries and translation memories, as users have them in files."""
