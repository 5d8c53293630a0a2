"""Which votes count."""
