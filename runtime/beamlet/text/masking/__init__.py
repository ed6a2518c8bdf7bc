"""What is a word but must not change reaches the model as a stand-in, and is put in its place."""
