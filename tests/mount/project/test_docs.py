"""Runs or checks every block of code in the manual, and fails for a block that nothing checks.

- `console`: each "$ " line is a command, and the rest its output. A page's examples share one scratch
  directory, where data/ holds the sample, mounted at /view.
- A kind and a file's name, as in `ini sievefs.ini`: text/test_recipes.py writes the section's files,
  mounts with them, and runs its one command.
- `ini`: `sievefs check` must accept it for the sample.
- `sh` with nothing but `make` commands: a dry run.
- Any other block needs a test of its own, which names it with @checks.
"""

import configparser
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from harness import BINARY, PROJECT, cat, run
from manual import BLOCKS, MAN_PAGE, PAGES, anchors, at_mount, blocks_at, examples, markdown_blocks
from recipes import RECIPES, SAMPLE
from sandbox import needs_root, sandboxed

from scripts.bench import __main__ as bench

FOLDERS = [Path(BINARY).parent, Path(sys.executable).parent, os.environ["PATH"]]
ENVIRONMENT = {**os.environ, "PATH": os.pathsep.join(map(str, FOLDERS)), "LC_ALL": "C.UTF-8"}
SUDO = 'sudo() { "$@"; }\n'  # for tests that are root already
CHECKED = set()


def checks(*places):
    """Gives the test, as `block`, the one block at each place: a page, a heading and a kind."""
    for place in places:
        assert len(blocks_at(*place)) == 1, f"expected one block at {place}"
    return checks_each([blocks_at(*place)[0] for place in places])


def checks_each(blocks):
    CHECKED.update(blocks)
    return pytest.mark.parametrize("block", blocks, ids=str)


def shell(script, cwd, *flags):
    """Returns what the script prints, errors too. Under -e, it must succeed."""
    done = subprocess.run(
        ["bash", *flags, "-c", script],
        cwd=cwd,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=120,
    )
    assert "-e" not in flags or done.returncode == 0, done.stdout.decode()
    return done.stdout.decode()


def commands(block):
    return [words for line in block.text.splitlines() if (words := shlex.split(line, comments=True))]


@pytest.fixture
def home(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "data")
    return tmp_path


CONSOLE = [block for block in BLOCKS if block.kind == "console" and block.text.startswith("$ ")]
CHECKED.update(CONSOLE)


@pytest.mark.parametrize("page", sorted({block.page for block in CONSOLE}))
def test_examples(page, home, mount):
    view = mount(home / "data")
    for command, expected in (pair for block in CONSOLE if block.page == page for pair in examples(block)):
        got = shell(at_mount(command, view), home)
        assert got.replace(str(view.root), "/view").replace(f"{home}/", "") == expected, command


@checks_each([block for block in BLOCKS if block.kind == "ini"])
def test_configuration_is_accepted(block, home):
    (home / "sievefs.ini").write_text(block.text)
    run("check", "-c", home / "sievefs.ini", home / "data")


def dry_run(*arguments):
    """The commands that make would run in a fresh clone."""
    command = ["make", "--dry-run", "--always-make", *arguments]
    return subprocess.check_output(command, cwd=PROJECT, env={"PATH": os.environ["PATH"]}, text=True)


def checked_plan(command):
    """Dry-runs a make command. Make takes any variable, so each must be seen to have an effect."""
    assert command[0] == "make"
    plan = dry_run(*command[1:])
    assert "Nothing to be done" not in plan
    for setting in (word for word in command if "=" in word):
        assert dry_run(*(word for word in command[1:] if word != setting)) != plan, setting
    return plan


def is_only_make(block):
    return block.kind == "sh" and all(line.startswith("make ") for line in block.text.splitlines())


@checks_each(list(filter(is_only_make, BLOCKS)))
def test_make_commands(block, tmp_path, monkeypatch):
    for command in commands(block):
        plan = checked_plan(command)
        for arguments in re.findall(r"-m scripts\.bench\b(.*)", plan):
            monkeypatch.setattr(sys, "argv", ["bench", *shlex.split(arguments)])
            assert bench.select(bench.all_cases(bench.Data(tmp_path, 1)), bench.parse_arguments().only)
        for fuzzer in re.findall(r"build/fuzz/(fuzz_\w+)", plan):
            assert (PROJECT / f"tests/fuzz/{fuzzer}.c").exists()


@checks(("testing.md", "Testing", "sh"))
def test_running_one_test_file(block):
    make, (unit_test,), (*settings, runner, test_file) = commands(block)
    plan = checked_plan(make)
    variables = dict(setting.split("=") for setting in settings)
    assert {unit_test, variables["SIEVEFS"]} <= set(re.findall(r" -o (\S+)", plan))
    assert f"-m venv {runner.removesuffix('/bin/pytest')}\n" in plan
    assert (PROJECT / test_file).exists()
    harness = (PROJECT / "tests/support/harness.py").read_text()
    assert set(variables) <= set(re.findall(r'environ\.get\("(\w+)"', harness))


@pytest.fixture
def checkout(tmp_path):
    """What the README's commands need of a built clone."""
    (tmp_path / "build").mkdir()
    (tmp_path / "build/sievefs").symlink_to(BINARY)
    shutil.copytree(SAMPLE, tmp_path / "docs/sample")
    return tmp_path


def test_the_demo(checkout):
    assert "scripts/demo.sh" in dry_run("demo")
    assert "Rows skipped" in shell(shlex.quote(str(PROJECT / "scripts/demo.sh")), checkout, "-e")


def mounting_session(script, cwd):
    """Runs commands that mount at view and must unmount it."""
    try:
        output = shell(script, cwd, "-e")
        assert not os.path.ismount(cwd / "view")
        return output
    finally:
        subprocess.run(["fusermount3", "-uzq", cwd / "view"], check=False)


@checks(("README.md", "Your own files", "sh"))
def test_first_mount(block, checkout):
    assert cat(SAMPLE, "customer/README.txt").decode() in mounting_session(block.text, checkout)


@checks(("sievefs.1", "EXAMPLES", "roff"))
def test_man_page_examples(block, home):
    assert "Rows skipped" in mounting_session(block.text, home)


# Seen only inside the sandbox: an installed program, the sample as /srv/lake, and a configuration.
SERVER = """
mkdir layers; mount -t tmpfs none layers; mkdir layers/etc layers/work
mount -t overlay -o lowerdir=/etc,upperdir=layers/etc,workdir=layers/work overlay /etc
cp "$SIEVEFS" sievefs
for folder in /run /srv /usr/local/bin; do mount -t tmpfs none $folder; done
cp sievefs /usr/local/bin; cp -r data /srv/lake; mkdir /srv/view
printf '[view few]\\ntable = customer\\nwhere = custkey <= 7\\n' >/etc/sievefs.ini
"""
FSTAB_LINE = ("service.md", "fstab and systemd", "text")


@needs_root
@checks(FSTAB_LINE)
def test_fstab_line_mounts_for_everyone(block, home):
    (home / "fstab").write_text(block.text)
    script = """
        mount --fstab fstab /srv/view; cat /srv/view/few/count.txt
        findmnt -no OPTIONS /srv/view | grep -o allow_other; umount /srv/view
    """
    assert sandboxed(SERVER + script, home, SIEVEFS=BINARY) == "7\nallow_other\n"


def test_the_systemd_unit_is_the_same_mount():
    unit = configparser.ConfigParser()
    unit.read(PROJECT / "conf/srv-view.mount")
    (line,) = blocks_at(*FSTAB_LINE)
    assert [unit["Mount"][key] for key in ("What", "Where", "Type", "Options")] == line.text.split()[:4]


@pytest.mark.skipif(not os.access("/sys/class/bdi", os.W_OK), reason="needs root and a writable /sys")
@checks(("service.md", "Mount options", "sh"))
def test_raising_readahead(block, home, mount):
    view = mount(home / "data")
    device = view.root.stat().st_dev
    setting = Path(f"/sys/class/bdi/{os.major(device)}:{os.minor(device)}/read_ahead_kb")
    as_root_mounts = setting.read_text()
    setting.write_text("128")
    shell(SUDO + at_mount(block.text, view), home, "-e")
    assert setting.read_text() == as_root_mounts


@checks(("service.md", "Completion", "sh"))
def test_completion_from_bashrc(block, tmp_path):
    source, installed = re.search(r"(conf/\S+\.bash):([^\s;]+)", dry_run("install")).groups()
    script = block.text.replace(f"/usr/local/{installed}", shlex.quote(str(PROJECT / source)))
    programs = commands(block)[-1][1:]
    output = shell(f"{script}complete -p {' '.join(programs)}", tmp_path)
    assert output.splitlines() == [f"complete -F _sievefs_path {program}" for program in programs]


@checks(("architecture.md", "Index format, version 1", "text"))
def test_index_footer_has_the_lines_shown(block, home):
    fields = {
        "SIZE": "[0-9a-f]+",
        "MTIME_SECONDS": r"\d+",
        "NANOSECONDS": r"\d+",
        "HASH": "[0-9a-f]{16}",
        "HASH_OF_ITS_FOOTER": "[0-9a-f]{16}",
        "PATH": "(city|nationkey)",
        "TYPE": r"(text|int\d+)",
    }
    pattern = ""
    for line in block.text.splitlines():
        form, _, remark = line.partition("  ")
        form = re.sub(r"[A-Z_]+", lambda name: fields[name[0]], re.escape(form))
        pattern += f"({form}\n)" + ("+" if "one line for each" in remark else "")
    run("index", home / "data", "customer", "city,nationkey")
    (index,) = home.glob("data/.sievefs/customer/by-city,nationkey/*.parquet")
    assert re.fullmatch(pattern, pq.read_metadata(index).metadata[b"sievefs.index"].decode() + "\n")


@checks(("architecture.md", "Architecture", "text"))
def test_the_diagram_uses_the_glossarys_words(block):
    page = (PROJECT / "docs/architecture.md").read_text()
    for word in ("store", "snapshot", "table", "live rows", "spool"):
        assert word in block.text and f"\n| {word} |" in page


@checks(*(("recipes.md", heading, kind) for heading, (kind, _) in RECIPES.items()))
def test_recipe_has_its_test(block):
    test_file = PROJECT / "tests/mount" / RECIPES[block.heading][1]
    assert f'recipe("{block.heading}", ' in test_file.read_text()


def test_every_block_is_checked():
    assert [str(block) for block in BLOCKS if block not in CHECKED] == [], "see the top of this file"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("```json\n# x\n```\n", "json"),
        ("```\n# x\n```\n", ""),
        ("~~~sh\n# x\n~~~\n", "sh"),
        ("- item\n\n    ```sh\n    # x\n    ```\n", "sh"),
        ("> ```sh\n> # x\n> ```\n", "sh"),
        ("    # x\n", "indented"),
    ],
)
def test_no_way_of_writing_a_block_is_overlooked(text, kind):
    (block,) = markdown_blocks("page.md", f"# Title\n\n{text}\nProse.\n")
    assert (block.heading, block.kind, block.text.strip()) == ("Title", kind, "# x")


def names_in_table(source, row):
    names = re.findall(row, (PROJECT / source).read_text(), re.MULTILINE)
    assert names, source
    return names


def test_every_option_is_in_the_manual_and_its_man_page():
    manual = "".join(page.read_text() for page in PAGES)
    for source in ("core/view/options.c", "core/output/text/dialect.c"):
        for name in names_in_table(source, r'^    \{"(\w+)", '):
            assert re.search(rf"@{name}\b", manual) and re.search(rf"@{name}\b", MAN_PAGE.read_text()), name


def test_every_key_of_a_mount_or_a_table_is_in_the_manual():
    page = (PROJECT / "docs/configuration.md").read_text()
    for source in ("conf/mount_keys.c", "conf/table_keys.c"):
        for name in names_in_table(source, r'\{"(\w+)", SV_INI'):
            assert f"`{name}`" in page, name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, fragment in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not fragment or fragment in anchors(target), f"{path}#{fragment}"
