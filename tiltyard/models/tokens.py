"""API tokens."""

from django.contrib.auth.models import User
from django.db import models


class ApiToken(models.Model):
    """Only a hash of the token is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created = models.DateTimeField(auto_now_add=True)
