"""Applies a configuration file. It is validated by the same model rules as the admin's forms."""

import difflib
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.forms.models import model_to_dict

from arena import catalog
from arena.errors import Refused
from arena.formats import fastchat_endpoints
from arena.formats.sheets import naming
from arena.models import ChatModel, Configured, Endpoint, Hosted, Policy
from arena.signals import policy_changed
from judges import versions
from judges.models import COMPOSITE, Judge, Tagger

SECTIONS: dict[str, type[Configured]] = {"endpoints": Endpoint, "models": ChatModel, "judges": Judge, "taggers": Tagger}

_TYPES: list[tuple[type, tuple[type, ...], str]] = [
    (models.BooleanField, (bool,), "true or false"),
    (models.IntegerField, (int,), "a whole number"),
    (models.FloatField, (int, float), "a number"),
    (models.JSONField, (dict,), "a table, such as { temperature = 0.7 }"),
    (models.Field, (str,), "text in quotes"),
]
_HINTS = {
    "api_key": "Keys are never stored: put the key in an environment variable, and name that in api_key_env.",
    **{
        name: f"Write it as parameters = {{ {name} = ... }}."
        for name in ("temperature", "top_p", "max_tokens", "max_completion_tokens", "seed", "reasoning_effort")
    },
}


def apply_file(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        is_json = text.lstrip().startswith("{")
        config, notes = fastchat_endpoints.convert(text) if is_json else (tomllib.loads(text), [])
        return apply(config, origin=str(path.resolve())) + notes
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise Refused(f"{path} is not TOML in UTF-8: {error}") from None
    except Refused as refusal:
        raise Refused(f"{path}: {refusal}") from None


@transaction.atomic
def apply(config: dict[str, Any], origin: str) -> list[str]:
    """Make the site match `config`, all or nothing, and return a line for each change.

    Models and judges that the same origin defined before, and no longer does, are turned off.
    """
    for section in config.keys() - SECTIONS.keys() - {"site"}:
        raise Refused(f"unknown section {section!r}. {_suggestion(section, [*SECTIONS, 'site'])}")
    changes: list[str] = []
    for section, kind in SECTIONS.items():
        entries = config.get(section, [])
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise Refused(f"write each of the {section} under its own [[{section}]] line.")
        names: list[str] = []
        # Aliases, and judges made of others, go last, since they need what they name.
        for number, entry in sorted(
            enumerate(entries, 1), key=lambda each: bool({"alias_of", "members"} & each[1].keys())
        ):
            with naming(f"[[{section}]] {entry.get('name') or f'number {number}'}"):
                if entry.get("name") in names:
                    raise Refused("name: it is used twice.")
                changes += _apply_entry(kind, dict(entry), origin)

            names.append(" ".join(entry["name"].split()))
        if issubclass(kind, Hosted):
            dropped = kind._default_manager.filter(origin=origin, active=True).exclude(name__in=names)
            changes += [f"Turned off {kind._meta.verbose_name} {row}." for row in dropped]
            dropped.update(active=False)
    if "site" in config:
        with naming("[site]"):
            changes += _apply_policy(config["site"])
    return changes


def _apply_policy(table: object) -> list[str]:
    """Keys that the file leaves out keep their value, so that taking a line out never opens a closed site."""
    if not isinstance(table, dict):
        raise Refused("write it once, under a [site] line.")
    policy, fields = Policy.current(), _fields(Policy, table)
    before = model_to_dict(policy)
    for key, value in table.items():
        unset = fields[key].null and value is False
        setattr(policy, key, None if unset else _value(fields[key], value))
    _validate(policy)
    policy.save()
    policy_changed.send(None)
    return ["Updated the site’s policy."] * (before != model_to_dict(policy))


def _fields(kind: type[models.Model], entry: dict[str, Any]) -> dict[str, Any]:
    fields = {field.name: field for field in kind._meta.fields if field.editable and not field.primary_key}
    for key in entry.keys() - fields.keys():
        raise Refused(f"unknown key {key!r}. {_HINTS.get(key) or _suggestion(key, fields)}")
    return fields


def _validate(row: models.Model) -> None:
    try:
        row.full_clean()
    except ValidationError as error:
        key, problems = next(iter(error.message_dict.items()))
        raise Refused(f"{key}: {problems[0]}") from None


def _apply_entry(kind: type[Configured], entry: dict[str, Any], origin: str) -> Iterator[str]:
    same_model = entry.pop("same_model", False) if kind is ChatModel else False
    if not isinstance(same_model, bool):
        raise Refused("same_model: give true or false.")
    fields = _fields(kind, entry)
    for key in ("name", "base_url" if kind is Endpoint else "endpoint"):
        if key not in entry and not (key == "endpoint" and entry.get("strategy") in COMPOSITE):
            raise Refused(f"{key}: it is missing.")
    values = {key: _value(fields[key], value) for key, value in entry.items()}
    row = kind._default_manager.filter(name=" ".join(entry["name"].split())).first() or kind()
    before = model_to_dict(row) if row.pk else None
    for key, field in fields.items():
        setattr(row, key, values.get(key, field.get_default()))
    row.origin = origin
    _validate(row)
    if isinstance(row, ChatModel):
        if retired := catalog.save_model(row, same_model=same_model):
            yield f"{row} has new settings, so its votes so far now belong to {retired}."
    elif isinstance(row, Judge):
        versions.save_judge(row)
        dear = Judge.objects.filter(name__in=row.members[1:], endpoint__isnull=False, sample_rate=1)
        for member in dear if row.strategy == "cascade" and before is None else ():
            yield f"{member} also rules on every battle by itself. For {row} to save money, give it sample_rate = 0."
    else:
        row.save()
    if before != model_to_dict(row):
        yield f"{'Updated' if before else 'Added'} {kind._meta.verbose_name} {row}."


def _value(field: Any, value: object) -> object:
    types, description = next((types, words) for base, types, words in _TYPES if isinstance(field, base))
    if field.default is list:
        types, description = (list,), 'a list, such as ["one", "two"]'
    if field.choices and value not in dict(field.choices):
        raise Refused(f"{field.name}: {value!r} is unknown. {_suggestion(str(value), dict(field.choices))}")
    if type(value) not in types:
        raise Refused(f"{field.name}: give {description}.")
    if not field.is_relation:
        return value
    known = {row.name: row for row in field.related_model.objects.all()}
    if value not in known:
        noun = field.related_model._meta.verbose_name
        raise Refused(f"{field.name}: no {noun} is named {value!r}. {_suggestion(str(value), known)}")
    return known[value]


def _suggestion(word: str, choices: Collection[str]) -> str:
    if close := difflib.get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(choices)}." if choices else "Define it first."
