"""Token ids in, ranked hypotheses out. Pure NumPy: no text, no model family, no onnxruntime."""

from beamlet.search.beam import Step, search
from beamlet.search.finished import Hypothesis
from beamlet.search.options import Request, SearchOptions, StopRule

__all__ = ["Hypothesis", "Request", "SearchOptions", "Step", "StopRule", "search"]
