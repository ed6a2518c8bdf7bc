"""Opening a bundle for a model to be loaded from."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from beamlet.bundle import Bundle
from beamlet.errors import BundleError


@contextmanager
def loading_bundle(path: Path, has_spare_core: bool) -> Iterator[Bundle]:
    """A bundle to load within the block. A spare core checks its weights meanwhile."""
    bundle = Bundle(path, verify=False)
    if has_spare_core:
        with ThreadPoolExecutor(1, thread_name_prefix="beamlet-check") as spare_core:
            checked = spare_core.submit(bundle.require_sound, bundle.weights)
            try:
                yield bundle
            finally:
                checked.result()  # damaged weights explain any other failure to load
    else:
        bundle.require_sound(bundle.weights)
        yield bundle


def require_translator(bundle: Bundle) -> None:
    if bundle.manifest.target is None:
        raise BundleError(
            f"{bundle.path} is a classifier: use `beamlet classify` or beamlet.Classifier"
        )
