"""Keeping a site running: health, metrics, logs, checks and backups."""
