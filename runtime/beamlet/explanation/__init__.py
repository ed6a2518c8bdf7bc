"""One sentence's search, observed and laid out as a page."""
