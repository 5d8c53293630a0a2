"""Masks the personal details that a pattern can find. docs/privacy.md says what it cannot."""

import re
from typing import Any

_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\:,-]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"
    r"|(?<![A-Za-z0-9])(?:(?:sk|pk|rk|gsk|xai|pplx|hf|r8|gh[opsur]|github_pat|glpat|xox[abprs]|npm|pypi|nvapi|tilt)[-_](?=[\w-]*[\dA-Z])[\w-]{16,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
    re.A,
)
_ASSIGNED_KEY = re.compile(
    r"""((?:api[_ -]?key|access[_ -]?key|secret|token|bearer)(?:\\?["']|[\s:=]|\bis\b){1,8})(?=[\w+/=.-]*\d)[\w+/=-]{20,}""",
    re.I | re.A,
)
_EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})*\.[^\W\d_]{2,24}")
_CARD = re.compile(r"(?<![\d.])(?:[2-6]\d{12,18}|[2-6]\d{3}([ -])\d{4,6}\1\d{4,5}(?:\1\d{1,4}){0,2})(?!\d)")
_PHONE = re.compile(
    r"(?<![A-Za-z\d+)])\+\d(?:[ ./()-]{0,2}\d){7,14}(?!\d)"  # with a country code
    r"|(?<![\d.])(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!\d)"  # North America
    r"|(?<![\d.,/-])\(?0[1-9](?:[ ./)-]{0,2}\d){8,10}(?!\d)"  # with a trunk prefix
    r"|(?<![\d.])1[3-9]\d[ -]\d{4}[ -]\d{4}(?!\d)"  # China
)
_CALLED_PHONE = re.compile(
    r"((?:phone|\btel|mobile|\bcell|whatsapp|\bcall|电话|手机)[^\d\n]{0,16})\d(?:[ .-]?\d){6,13}(?!\d)", re.I
)


def mask(text: str) -> str:
    text = _ASSIGNED_KEY.sub(r"\1[key]", _KEY.sub("[key]", text))
    if "@" in text:
        text = _EMAIL.sub("[email]", text)
    text = _CARD.sub(lambda found: "[card]" if _passes_luhn(found[0]) else found[0], text)
    return _CALLED_PHONE.sub(r"\1[phone]", _PHONE.sub("[phone]", text))


def mask_within(value: Any) -> Any:
    """Every text in nested lists and objects."""
    if isinstance(value, dict):
        return {key: mask_within(each) for key, each in value.items()}
    if isinstance(value, list):
        return [mask_within(each) for each in value]
    return mask(value) if isinstance(value, str) else value


def _passes_luhn(number: str) -> bool:
    digits = [int(each) for each in reversed(number) if each.isdecimal()]
    return (
        len(digits) >= 13
        and (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0
    )
