"""The flow for findings: a reader weighs each mention, the mentions give an answer, and the answer is verified."""
