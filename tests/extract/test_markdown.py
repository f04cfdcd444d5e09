import pytest

from webseek.extract.markdown import code_blocks, fenced, find_section, outline, section_span, split_sections

PAGE = "Intro\n\nTea\n===\n\n## Green {#g}\nMild.\n~~~\n# code\n~~~\n### C#\n## Black ##\nStrong.\n## Black\n## चाय"


def test_sections_know_their_parents_anchors_and_offsets():
    sections = split_sections(PAGE)
    assert [section[:4] for section in sections] == [
        (0, "", "", ()),
        (1, "Tea", "tea", ()),
        (2, "Green", "g", (1,)),
        (3, "C#", "c", (1, 2)),
        (2, "Black", "black", (1,)),
        (2, "Black", "black-1", (1,)),
        (2, "चाय", "चाय", (1,)),
    ]
    assert "".join(PAGE[section.start : section.end] for section in sections) == PAGE
    assert PAGE[sections[4].body : sections[4].end] == "\nStrong.\n"
    assert PAGE[slice(*section_span(sections, 2))] == "## Green {#g}\nMild.\n~~~\n# code\n~~~\n### C#\n"


def test_a_slug_never_takes_an_id_that_the_page_gives():
    assert [section.anchor for section in split_sections("# Tea\n# Other {#tea}\n# Tea")] == ["tea-1", "tea", "tea-2"]


@pytest.mark.parametrize(
    ("fragment", "index"),
    [("g", 2), ("Green", 2), ("black-1", 5), ("user-content-black", 4), ("%E0%A4%9A%E0%A4%BE%E0%A4%AF", 6), ("", None)],
)
def test_a_fragment_names_a_section_by_anchor_or_heading(fragment, index):
    assert find_section(split_sections(PAGE), fragment) == index


def test_an_outline_gives_up_depth_first_and_counts_what_it_leaves_out():
    sections = split_sections(PAGE)
    assert outline(sections, 100) == "#g Green\n #c\n#black\n#black-1\n#चाय"
    assert outline(sections, 40) == "#g Green\n#black\n#black-1\n#चाय"
    assert outline(sections, 30) == "#g Green\n… and 3 more"
    assert outline(split_sections("No headings."), 100) == ""


def test_a_fence_is_longer_than_any_inside_it():
    block = fenced("```\n# not a heading\n```", "md")
    assert list(code_blocks(f"{block}\ntext")) == [(0, len(block))]
    assert not any(section.heading for section in split_sections(block))


def test_a_fence_may_close_with_the_comment_that_it_is_in():
    text = "<!--\n```ts\nold()\n```  -->\n\n## Next\n\n```\nnew()\n```"
    assert [section.heading for section in split_sections(text)] == ["", "Next"]
