import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.markdown import BlockStream, render

DOCUMENT = """# Title

Some **bold** text.

```python
def f():

    return 1
```
After the code.

- item

  more of the item

$$
a

+ b
$$

| x | y |
|---|--:|
| 1 | 2 |

End"""


def test_tables_code_and_maths_are_rendered():
    html = render(DOCUMENT)
    assert '<td align="right">2</td>' in html
    assert '<span class="k">def</span>' in html
    assert '<math display="block">' in html


@pytest.mark.parametrize(
    "text", ["$x^2$", "$$x^2$$", r"\(x^2\)", "So:\n\\[\nx^2\n=\ny\n\\]", "1. So:\n   $$\n   x^2\n   + y\n   $$"]
)
def test_each_way_of_writing_maths_is_read(text):
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in render(text)


def test_prices_and_broken_formulas_stay_text():
    assert "$5 and $10" in render("It is $5 and $10")
    assert r"<code>\left(x</code>" in render(r"$\left(x$")


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        r"$\text{<img src=x onerror=alert(1)>}$",
        r"$\href{javascript:alert(1)}{alert(1)}$",
        "[click](javascript:alert(1))",
        '```"><script>\nalert(1)\n```',
    ],
)
def test_markup_stays_text(text):
    html = render(text)
    assert not re.search(r"<(script|img)|<[^>]*(onerror|javascript:)", html)
    assert "alert(1)" in unescape(re.sub("<[^>]+>", "", html)).replace("\xa0", " ")


def test_an_image_becomes_a_link():
    html = render("![a cat](https://example.com/cat.png)")
    assert "<img" not in html
    assert "[image: a cat]</a>" in html


def play(updates):
    html = plain = ""
    for update in updates:
        html = "" if update.get("reset") else html
        plain = "" if update.get("reset") or "html" in update else plain
        html, plain = html + update.get("html", ""), plain + update.get("text", "")
    return html, plain


@given(st.lists(st.integers(0, len(DOCUMENT))))
def test_streamed_blocks_add_up_to_the_whole_however_they_arrive(cuts):
    stream = BlockStream()
    html, plain = play(stream.advance(DOCUMENT[:cut]) for cut in [*sorted(cuts), len(DOCUMENT)])
    assert plain == "End"
    assert html + render(plain) == render(DOCUMENT)


def test_an_open_code_block_is_sent_once_and_not_rendered():
    text, stream = "```\n" + "line\n\n" * 50, BlockStream()
    updates = [stream.advance(text[:end]) for end in range(len(text) + 1)]
    assert "".join(update.get("text", "") for update in updates) == text
    assert not any("html" in update for update in updates)


def test_text_that_is_taken_back_empties_the_pane():
    stream = BlockStream()
    assert play([stream.advance("Thinking.\n\nMore"), stream.advance("Answer")]) == ("", "Answer")
