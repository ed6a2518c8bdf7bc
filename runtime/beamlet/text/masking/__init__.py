"""What is a word but must not change reaches the model as a mask token, and is put back."""
