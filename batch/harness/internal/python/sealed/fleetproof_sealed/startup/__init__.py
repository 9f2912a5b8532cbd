"""What a Python that a test starts finds on its path."""
