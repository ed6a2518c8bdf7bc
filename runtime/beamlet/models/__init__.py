"""The installed models: the store, downloads, routes, and the cache of loaded ones."""
