"""A bounded cache that threads may share."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cachetools import LRUCache

from beamlet.inference import ForkSafeLock

V = TypeVar("V")


class SharedCache(Generic[V]):
    def __init__(self, capacity: int, size_of: Callable[[V], int]) -> None:
        self._items, self._lock = LRUCache[Hashable, V](capacity, size_of), ForkSafeLock()

    def get(self, key: Hashable) -> V | None:
        if not self._items.maxsize:
            return None
        with self._lock:
            return self._items.get(key)

    def put(self, key: Hashable, value: V) -> None:
        if self._items.maxsize and self._items.getsizeof(value) <= self._items.maxsize:
            with self._lock:
                self._items[key] = value
