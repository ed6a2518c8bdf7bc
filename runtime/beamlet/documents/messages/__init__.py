"""The strings of a program: their syntaxes, accelerators and layout."""
