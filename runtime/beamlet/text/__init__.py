"""A user's text <-> sentences that a model can take, with everything else kept as it was."""

from beamlet.text.glossary import Glossary
from beamlet.text.pipeline import as_translation, translate_texts, translate_whole

__all__ = ["Glossary", "as_translation", "translate_texts", "translate_whole"]
