"""A project that keeps its translations up to date: `beamlet.toml`, `sync` and `init`."""
