"""Finds the manual's pages and their blocks of code."""

import re
from typing import NamedTuple

from harness import PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
MAN_PAGE = PROJECT / "docs/sievefs.1"

# A heading, a fenced block at any depth, or a block that is marked only by its indentation.
MARKDOWN = re.compile(
    r"""^\#+[ ](?P<heading>[^\n]*)
      | ^(?P<margin>[ >]*)(?P<fence>```+|~~~+)(?P<kind>[^\n]*)\n(?P<text>.*?)(?:^(?P=margin)(?P=fence)|\Z)
      | (?<=\n\n)(?P<indented>(?:(?:[ ]{4}|\t)(?![ ]*(?:```|~~~))[^\n]*\n)+)""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
ROFF = re.compile(r"^\.SH (?P<heading>[^\n]*)|^\.(?:EX|nf)\n(?P<text>.*?)^\.(?:EE|fi)", re.M | re.DOTALL)


class Block(NamedTuple):
    page: str
    heading: str
    kind: str
    text: str

    def __str__(self):
        return f"{self.page}: {self.heading}: {self.kind}"


def markdown_blocks(page, text):
    heading = ""
    for found in MARKDOWN.finditer(text):
        if found["heading"]:
            heading = found["heading"]
        elif found["fence"]:
            body = re.sub(f"(?m)^{found['margin']}", "", found["text"])
            yield Block(page, heading, found["kind"].strip(), body)
        else:
            yield Block(page, heading, "indented", found["indented"])


def roff_blocks(page, text):
    heading = ""
    for found in ROFF.finditer(text):
        if found["heading"]:
            heading = found["heading"]
        else:
            yield Block(page, heading, "roff", found["text"].replace("\\-", "-"))


BLOCKS = [block for page in PAGES for block in markdown_blocks(page.name, page.read_text())]
BLOCKS += roff_blocks(MAN_PAGE.name, MAN_PAGE.read_text())

# A block whose kind is followed by a name, as in "ini sievefs.ini", is a file. A section with such
# files is a job: text/test_recipes.py runs all of its blocks together, so BLOCKS leaves them out.
JOBS = {(block.page, block.heading): [] for block in BLOCKS if " " in block.kind}
for block in BLOCKS:
    JOBS.get((block.page, block.heading), []).append(block)
BLOCKS = [block for block in BLOCKS if (block.page, block.heading) not in JOBS]


def blocks_at(page, heading, kind):
    return [block for block in BLOCKS if (block.page, block.heading, block.kind) == (page, heading, kind)]


def examples(block):
    """Each command of a console block, with the output that follows it."""
    for example in re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]:
        command, output = re.match(r"((?:.*\\\n)*.*\n(?:> .*\n)*)((?s:.*))", example).groups()
        yield re.sub(r"^> ", "", command, flags=re.MULTILINE), output


def anchors(page):
    """The fragments by which a link reaches the page's headings."""
    headings = [found["heading"] for found in MARKDOWN.finditer(page.read_text()) if found["heading"]]
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def at_mount(text, view):
    """The manual's mount point is /view."""
    return re.sub(r"(?<![\w.])/view\b", str(view.root), text)
