"""What a prompt has to pass before a model sees it. Sockets and the REST API both come here."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from django.utils import timezone

from arena import battles, sql, voters
from arena.errors import Conflict
from arena.limits import moderation, proof, rates
from arena.models import Policy, Terms, Turn
from arena.text.translation import gettext
from arena.voters import Visitor

_ACCEPT = "INSERT INTO arena_acceptance (voter_id, terms_id, created) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"


def start(
    visitor: Visitor, battle_id: str, prompt: str, models: Sequence[str] = (), proof_of_work: str = "", terms: str = ""
) -> Turn:
    """`terms` is the version that the voter was shown, if the client says."""
    prompt, policy = battles.checked(prompt), Policy.current()
    if terms and terms != policy.terms_version:
        raise Conflict(gettext("The terms have changed. Reload the page to read them; your prompt is kept."))
    with _admitted(visitor, policy):
        if policy.proof_of_work and not visitor.is_signed_in:
            proof.redeem(proof_of_work)
        moderation.check(policy, [prompt])
        turn = battles.start(visitor.voter, battle_id, prompt, models)
    if not sql.run("SELECT 1 FROM arena_terms WHERE version = %s", policy.terms_version):
        Terms.objects.bulk_create([Terms(policy.terms_version, policy.terms)], ignore_conflicts=True)
    sql.run(_ACCEPT, turn.battle.owner_id, policy.terms_version, timezone.now())
    return turn


def follow_up(visitor: Visitor, battle_id: str, prompt: str, version: int | None = None) -> Turn:
    prompt, policy = battles.checked(prompt), Policy.current()
    with _admitted(visitor, policy):
        if policy.moderation_endpoint_id:
            # A prompt can be harmless by itself and still carry on what came before, on either side.
            last = battles.find(visitor.voter, battle_id).conversation()[-1]
            earlier = [f"{last.prompt}\n\n{reply.text}\n\n{prompt}" for reply in last.replies]
            moderation.check(policy, [prompt, *earlier])
        return battles.follow_up(visitor.voter, battle_id, prompt, version)


def regenerate(visitor: Visitor, battle_id: str, version: int | None = None) -> Turn:
    with _admitted(visitor, Policy.current()):
        return battles.regenerate(visitor.voter, battle_id, version)


def _admitted(visitor: Visitor, policy: Policy) -> AbstractContextManager[None]:
    voters.check_not_banned(visitor.voter)
    return rates.prompt_charged(visitor, policy)
