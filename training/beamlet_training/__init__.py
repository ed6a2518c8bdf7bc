"""PyTorch encoder-decoders, their corpora and their training loop."""
