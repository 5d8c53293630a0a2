"""What every request and page passes through."""
