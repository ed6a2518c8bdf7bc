"""What dresses words never reaches the model: it is taken off, and put back by alignment."""
