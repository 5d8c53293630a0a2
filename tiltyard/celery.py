"""The Celery app, which `tiltyard worker` runs."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tiltyard.settings")

app = Celery("tiltyard")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
