"""From a verdict that is owed to one that is stored."""
