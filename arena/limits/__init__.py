"""What keeps an open site from spending more than its operator means to."""
