"""What a call to the pipeline takes, and the shape in which its results come back."""
