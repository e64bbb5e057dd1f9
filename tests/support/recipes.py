"""Lends tests the manual's recipes that need more than a shell."""

from harness import PROJECT
from manual import at_mount, blocks_at

SAMPLE = PROJECT / "docs/sample"

# By heading: the kind of block, and the file whose test runs it.
RECIPES = {
    "PostgreSQL": ("sh", "text/test_receivers.py"),
    "Spark": ("python", "text/test_spark.py"),
    "Spark on several machines": ("python", "text/test_spark.py"),
}


def recipe(heading, view):
    """The block of code under that heading, for the given mount."""
    (block,) = blocks_at("recipes.md", heading, RECIPES[heading][0])
    return at_mount(block.text, view)
