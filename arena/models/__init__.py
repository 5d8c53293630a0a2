from arena.models.battles import Battle, Reply, Turn
from arena.models.catalog import ChatModel, Configured, Endpoint, Hosted, PairingPlan
from arena.models.datasets import LIVE, Dataset, Import, Importable, Voter
from arena.models.votes import Exclusion, Review, Vote, Winner

__all__ = [
    "LIVE",
    "Battle",
    "ChatModel",
    "Configured",
    "Dataset",
    "Endpoint",
    "Exclusion",
    "Hosted",
    "Import",
    "Importable",
    "PairingPlan",
    "Reply",
    "Review",
    "Turn",
    "Vote",
    "Voter",
    "Winner",
]
