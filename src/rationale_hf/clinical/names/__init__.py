"""What a finding's name asks, beyond the finding itself."""
