"""What staff need to see each day."""
