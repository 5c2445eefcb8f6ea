"""The readers: each gives its opinion of the mentions of a finding."""
