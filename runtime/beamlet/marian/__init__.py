"""Reading Mozilla's models, which are in Marian's formats, for the exporter and for training."""
