"""From any document to its translation: for files, folders, strings and the servers."""
