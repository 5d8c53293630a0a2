from arena.models.battles import Battle, Reply, Turn
from arena.models.catalog import ChatModel, Configured, Endpoint, Hosted, PairingPlan
from arena.models.datasets import LIVE, Dataset, Import, Importable, Voter
from arena.models.policy import Acceptance, Policy, Terms, Total
from arena.models.votes import Exclusion, Flag, Review, Vote, Winner

__all__ = [
    "LIVE",
    "Acceptance",
    "Battle",
    "ChatModel",
    "Configured",
    "Dataset",
    "Endpoint",
    "Exclusion",
    "Flag",
    "Hosted",
    "Import",
    "Importable",
    "PairingPlan",
    "Policy",
    "Reply",
    "Review",
    "Terms",
    "Total",
    "Turn",
    "Vote",
    "Voter",
    "Winner",
]
