"""A user's own translations: returned for the same text, and followed for a similar one."""
