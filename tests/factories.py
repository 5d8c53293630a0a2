"""Shortcuts to stored battles, for tests that are not about streaming."""

from arena import battles, voting
from arena.models import ChatModel, Reply, Vote
from arena.text import style
from judges import tagging
from judges.work import worker
from ratings import reports

ANSWERS = {"ALPHA": "An apple a day.", "BETA": "A banana a week."}


def finish(turn, status="done", answers=ANSWERS):
    for reply in turn.replies:
        text = answers.get(reply.model.name, "Something.")
        Reply.objects.filter(pk=reply.pk).update(text=text, **style.measure(text)._asdict())
    turn.release(status=status)
    return turn.battle


def answered(voter="voter_1", prompt="Which fruit?", **options):
    return finish(battles.start(voter, battles.new_id(), prompt), **options)


def voted(winner="ALPHA", voter="voter_1", **options):
    """`winner` is a model's name, "tie" or "both_bad"."""
    battle = answered(voter, **options)
    if ChatModel.objects.filter(name=winner).exists():
        winner = "model_a" if battle.model_a.name == winner else "model_b"
    return Vote.objects.get(pk=voting.cast(voter, battle.question_id, winner).vote.pk)


def work():
    """Do what the background workers would."""
    while worker.rule_next() or tagging.tag_next() or reports.refresh_next():
        pass


def computed(client, path, **query):
    """Get a report, after letting it be computed."""
    client.get(path, query)
    work()
    return client.get(path, query)
