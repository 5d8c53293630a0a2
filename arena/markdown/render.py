"""Markdown with tables, highlighted code and maths, as sanitised HTML that loads nothing from elsewhere."""

from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from arena.markdown import maths

# Some lexers take quadratic time on odd input, and rendering shares a thread with every stream.
MAX_HIGHLIGHTED_CHARS = 20_000

_TAGS = "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul"
_ATTRIBUTES = {
    "a": {"href", "title"},
    "ol": {"start"},
    "td": {"align"},
    "th": {"align"},
    **{tag: {"class"} for tag in ("code", "span")},
}
_cleaner = nh3.Cleaner(
    tags={*_TAGS.split(), *maths.TAGS},
    attributes={**_ATTRIBUTES, **dict.fromkeys(maths.TAGS, maths.ATTRIBUTES)},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
    set_tag_attribute_values={
        "a": {"target": "_blank"},
        "pre": {"tabindex": "0", "dir": "ltr"},
        "table": {"tabindex": "0", "dir": "auto"},
        **{tag: {"dir": "auto"} for tag in ("p", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote")},
    },
)
_formatter = HtmlFormatter(nowrap=True)


@lru_cache(maxsize=256)
def render(text: str) -> str:
    return _cleaner.clean(_parser.render(text))


def _highlight(code: str, language: str, _attributes: str) -> str:
    if not language or len(code) > MAX_HIGHLIGHTED_CHARS:
        return ""
    try:
        return highlight(code, get_lexer_by_name(language), _formatter)
    except ClassNotFound:
        return ""


def _image_as_link(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    image = tokens[index]
    return f'<a href="{escape(str(image.attrs["src"]))}">[image: {escape(image.content)}]</a>'


def _aligned_cell(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    cell = tokens[index]
    side = str(cell.attrs.get("style", "")).removeprefix("text-align:")
    return f'<{cell.tag} align="{side}">' if side else f"<{cell.tag}>"


_parser = MarkdownIt("commonmark", {"html": False, "breaks": True, "highlight": _highlight})
_parser.enable(["table", "strikethrough"]).use(maths.plugin)
_parser.add_render_rule("image", _image_as_link)
_parser.add_render_rule("th_open", _aligned_cell)
_parser.add_render_rule("td_open", _aligned_cell)
