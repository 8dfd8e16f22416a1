"""A long Markdown answer for the streaming benchmarks."""

from benchmarks.environment import END_MARKER
from tests.fakes.model import ScriptedReply, make_text_reply

MARKDOWN_LENGTH = 21_000
SECTION_TEMPLATE = """## Part {0}

The **first** figure, `{0}.25`, rose while *the second* fell; see [the note](https://example.org/{0}) for \
why that matters to anyone who holds both through the end of the quarter.

- one point, with a **bold** word
- another point, with `code`

| Symbol | Price | Change |
|---|---|---|
| AAA | {0}.10 | +1.2% |
| BBB | {0}.20 | -0.4% |

```python
def value(shares):
    return shares * {0}
```

"""


def make_markdown_reply() -> ScriptedReply:
    """Return a reply of complete sections, padded to MARKDOWN_LENGTH and streamed in chunks 2 ms apart."""
    sections = "".join(map(SECTION_TEMPLATE.format, range(60)))
    complete_sections = sections[:MARKDOWN_LENGTH].rpartition("## ")[0]
    padding = "word " * ((MARKDOWN_LENGTH - len(complete_sections)) // len("word "))
    return make_text_reply(complete_sections + padding + END_MARKER, chunk_interval_seconds=0.002)
