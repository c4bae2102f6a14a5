"""The manual and `--help` name only what exists."""

import re
import shlex

import pytest
from pages import DOCS, FENCED, PAGES, ROOT, blocks, shell

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """The file and the anchor of each link that stays in the project."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    parts = [target.partition("#") for target in targets if "://" not in target]
    return [((page.parent / name).resolve() if name else page, anchor) for name, _, anchor in parts]


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(text):
    """The calls of planiform in `text`, up to any comment, pipe or redirection."""
    calls = re.findall(r"^ *(planiform [^#|<>\n]*)", text.replace("\\\n", " "), re.MULTILINE)
    return [shlex.join(shlex.split(call)) for call in calls]


@pytest.fixture(scope="module")
def helps():
    general = shell("COLUMNS=80 planiform --help").stdout
    names = re.findall(r"^  (\w+)  ", general.split("Commands:")[1].split("\n\n")[0], re.MULTILINE)
    return {"": general} | {
        name: shell(f"COLUMNS=80 planiform {name} --help").stdout for name in names if name != "help"
    }


@each_page
def test_links_resolve(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_every_page_and_picture_can_be_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        reached += {target for target, _ in links(page)} - set(reached) if page.suffix == ".md" else []
    assert {*DOCS.rglob("*.md"), *DOCS.rglob("*.png")} - set(reached) == set()


def test_every_example_is_good_usage(helps, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in helps.items():
        examples = text.partition("\nExamples:\n")[2]
        assert f"planiform {name}" in examples, name
        # One that is wrapped cannot be pasted.
        assert all("planiform" in line for line in examples.splitlines()), examples
    texts = [text.partition("\nExamples:\n")[2] for text in helps.values()]
    texts += [block for page in PAGES for block in blocks(page, "sh")]
    for command in sorted(set(commands("\n".join(texts)))):
        # Its files are not there, which is bad input and not bad usage.
        done = shell(command)
        assert done.returncode in (0, 1), f"{command}: {done.stdout}"


def test_the_manual_has_every_command_and_no_option_that_is_gone(helps):
    overview = (DOCS / "command-line.md").read_text()
    assert [name for name in helps if name and f"`{name}`" not in overview] == []
    known = set(re.findall(r"--[\w-]+", "".join(helps.values())))
    # These pages also speak of other programs' options.
    others = ["architecture.md", "benchmarks.md", "datasets.md", "python.md", "dask.md"]
    for page in (page for page in DOCS.rglob("*.md") if page.name not in others):
        assert set(re.findall(r"`(--[\w-]+)", prose(page))) - known == set(), page


@pytest.mark.parametrize(
    ("typed", "offered"), [("ts", "tsne"), ("tsne --perp", "--perplexity"), ("som --lattice h", "hexagonal")]
)
def test_bash_completes(typed, offered):
    words = ["planiform", *typed.split()]
    done = shell(f"""
        source <(planiform completions bash)
        COMP_WORDS=({" ".join(words)}) COMP_CWORD={len(words) - 1}
        _planiform planiform {words[-1]} {words[-2]}
        echo "${{COMPREPLY[@]}}"
    """)
    assert done.stdout == f"{offered}\n"
