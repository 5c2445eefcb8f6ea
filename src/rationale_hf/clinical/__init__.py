"""Read clinical text without a model: find where it names a finding, and what the rules say of each place."""
