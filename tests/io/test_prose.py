import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from typica import InputError
from typica.io.prose import FORMATS, parse_prose, read_prose
from typica.summary import Document

PARAGRAPHS = [
    [
        "Dr. Meyer inspected the pumps at the northern site during the spring.",
        "She found that 3.5% of the seals leaked under full load.",
        "The crew replaced all of them within a week.",
    ],
    [
        "Bearings were a smaller problem than the crew had feared.",
        "Only two of them ran hot, and both were old.",
    ],
]
SENTENCES = [sentence for paragraph in PARAGRAPHS for sentence in paragraph]
LINES = [" ".join(paragraph) for paragraph in PARAGRAPHS]
LAYOUTS = {
    "paragraphs": "Pump report\n\n" + "\n\n".join(LINES),
    "a paragraph a line": "Pump report\n" + "\n".join(LINES),
    "a sentence a line": "Pump report\n\n" + "\n\n".join(map("\n".join, PARAGRAPHS)),
    **{
        f"wrapped at {width}": "Pump report\n===========\n\n"
        + "\n\n".join(textwrap.fill(line, width) for line in LINES)
        for width in (30, 45, 60, 72, 80)
    },
    "indented": "Pump report\n\n" + "\n".join(textwrap.fill("    " + line, 60) for line in LINES),
    "markdown": "# Pump report\n\n```\ncode. More code.\n```\n\n"
    + "\n\n".join(textwrap.fill(line, 50) for line in LINES).replace("seals", "**seals**")
    + "\n\n| a | b |\n|---|---|\n| A cell. | c |\n\n## References\n\nMeyer wrote a book on it.",
    "front matter": '---\ntitle: "Pump report"\n---\n' + "\n\n".join(LINES),
    "html": "<!DOCTYPE html><title>Site</title><script>var a = '<p>No.';</script><nav><p>Home.</nav>"
    "<div>Accept our cookies.</div><main><h1>Pump report</h1><p>"
    + "\n<p>".join(LINES).replace("seals", '<a href="x.html">se&#97;ls</a>')
    + '<sup class="reference">[1]</sup></main><footer>All rights reserved.</footer>',
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_sentences(layout, line_end):
    source = LAYOUTS[layout].replace("\n", line_end)
    document = Document(source)
    assert (document.title, document.sentences) == ("Pump report", SENTENCES)
    assert document.paragraph.tolist() == [0, 0, 0, 1, 1]
    for number, sentence in enumerate(SENTENCES):
        words = source[slice(*document.span(number))].split()
        assert (words[0], words[-1]) == (sentence.split()[0], sentence.split()[-1])


def test_spans_pass_over_markup():
    source = (
        "# T\n\n1. 1 is [a](u.html). Caf&eacute; \\*b `c.d` ![x. y](i.png)ends.\n\n> Two\n> lines."
    )
    document = Document(source)
    assert document.sentences == ["1 is a.", "Café *b c.d ends.", "Two lines."]
    assert [source[slice(*document.span(number))] for number in range(3)] == [
        "1 is [a](u.html).",
        "Caf&eacute; \\*b `c.d` ![x. y](i.png)ends.",
        "Two\n> lines.",
    ]


def test_spans_in_code():
    source = "> ```sh\r\n> Stop the pump.\r\n>   Drain it.\r\n> ```\r\n"
    document = Document(source, format="markdown")
    assert [source[slice(*document.span(n))] for n in (0, 1)] == ["Stop the pump.", "Drain it."]


def test_plain_lists_and_headings():
    prose = parse_prose(
        "Notes\n\nWe saw this:\n- a leak\n- a hot bearing\n\n2. Next steps\n\nFix it."
    )
    assert [(block.kind, block.clean()) for block in prose.blocks] == [
        ("title", "Notes"),
        ("paragraph", "We saw this:"),
        ("item", "a leak"),
        ("item", "a hot bearing"),
        ("heading", "2. Next steps"),
        ("paragraph", "Fix it."),
    ]


PIECES = [
    "Ab c",
    ". ",
    "\n",
    "\n\n",
    "\r",
    "# ",
    "- ",
    "<p>",
    "</p>",
    "<![",
    "<h1>",
    "&amp;",
    "&",
    "*",
]
PIECES += ["[", "](x)", "`", "|", "---", "é", "水。", "\x0c", "\0", "<br>", "\t", "<", "\u2028"]


@given(
    st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from([*FORMATS, None])
)
def test_any_text_gives_ordered_spans_within_it(source, format):
    document = Document(source, format=format)
    edges = [edge for number in range(len(document)) for edge in document.span(number)]
    assert [0, *edges, len(source)] == sorted([0, *edges, len(source)])


def test_files_that_are_not_prose_are_refused(tmp_path):
    for name, content in [("a.docx", b"PK\3\4"), ("b.txt", b"%PDF-1.4 text")]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name}: this is not plain text"):
            read_prose(tmp_path / name)


def test_wrapping_is_seen_where_most_lines_happen_to_end_sentences():
    lines = [
        "The seals leaked at both of the sites. The day",
        "crew saw it first, when the tank ran empty.",
        "Lunch was late on that day, as on many others.",
        "Replace the seals in the spring of every year.",
        "The car park is full again.",
    ]
    assert len(Document("\n".join(lines))) == 5


@pytest.mark.parametrize("unending", ["<a ", "<!--", "<a b='", "a<b ", "</", "<?"])
def test_a_tag_that_never_ends_takes_the_rest_without_a_hang(unending):
    assert parse_prose("<p>It leaks.<p>" + unending * 200_000).blocks[0].text == "It leaks."


def test_what_the_libraries_would_choke_on():
    assert Document("<p>It leaks. &#" + "1" * 5000).sentences[0].startswith("It leaks.")
    assert Document("It \ud800 leaks.").sentences == ["It \ufffd leaks."]
    title = "a" + " " * 500_000 + "b"
    assert parse_prose(f"---\ntitle: '{title}'\n---\nText.").title == title


def test_a_paragraph_of_any_length_is_split_alike():
    source = " ".join(SENTENCES * 300)
    document = Document(source)
    assert document.sentences == SENTENCES * 300
    assert source[slice(*document.span(1499))] == SENTENCES[-1]
