"""Tables with tabs."""

from functools import partial

from beamlet.documents.formats.tables import parse_table

parse_stream = partial(parse_table, is_tsv=True)
