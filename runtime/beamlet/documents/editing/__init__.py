"""What the formats share: a file as offsets, edits to it, inline markup and XML."""
