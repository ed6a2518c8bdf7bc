"""Scoring translations against references, with sacreBLEU and without torch."""
