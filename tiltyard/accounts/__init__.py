"""Signing in, roles and API tokens."""
