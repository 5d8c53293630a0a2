from arena.admin import catalog, policy, voters, votes  # noqa: F401
