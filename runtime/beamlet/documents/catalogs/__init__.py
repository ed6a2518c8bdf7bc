"""Translation catalogs: their entries, one merge, and a module for each format."""
