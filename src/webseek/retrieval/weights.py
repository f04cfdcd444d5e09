"""Every weight of the ranker. `benchmarks/ablation.py` switches each rule off in turn, to show what it earns."""

from msgspec import Struct


class Weights(Struct, frozen=True):
    # BM25.
    k1: float = 1.5
    b: float = 0.6
    min_length: int = 150  # a shorter passage counts as this long, since its headings have to be shown too

    # What a term counts, beside a whole word of the question. `question.Kind` explains the first three.
    root: float = 0.3
    joined: float = 0.3
    part: float = 0.3
    partial: float = 0.3  # inside a longer word
    guessed: float = 0.2  # a word of an identifier that the text lacks
    topic: float = 0.3  # a word that every page's title has, such as the product's name
    outer_heading: float = 0.5  # in a heading above the passage's own
    title: float = 1.0  # in the title of an indexed section's page

    # The shares of other scores that a passage adds to its own.
    neighbour: float = 0.3  # an answer runs on from the paragraph that has the question's words
    section: float = 0.5
    answer: float = 1.0  # a thread's question has the words, so its best answer gets this share of its score

    # Factors on a passage's score.
    opening: float = 1.2  # a section's first passage says what the section is about, in whatever words
    titled: float = 0.25  # it gains up to this share if the question has all the words of its heading
    end_of_page: float = 0.8  # a page puts what most readers want first
    year: float = 1.1  # it has a year that was appended to the question
    context: float = 0.3  # it gains up to this share for matching the rest of the prompt too
    later_result: float = 0.9  # for each search result above its own
    contents: float = 0.0  # a line of a table of contents matches all that its heading does, and says nothing
    deprecated: float = 0.5
    changelog: float = 0.5  # among the pages of an index
    stub: float = 0.5  # an empty section of an index, rising to 1 for a long one

    # Which passages are shown.
    phrase: bool = True  # those that have a quoted phrase come first
    named: bool = True  # the entry for a name in the question comes whole, and without its look-alikes
    weak: float = 0.5  # of the best score: what falls below it is not worth its tokens
    doubtful: float = 0.65  # and what falls below this is shown only in a reply that is still short
    short_reply: int = 3_200  # characters
    look_alike: float = 0.8  # of a named entry's score, if the name may be a guess among other words
    short_section: int = 1_500  # the rest of a best section comes too, if it has fewer characters than this

    # For a prompt that asks several things, for a list or for a summary.
    broad: float = 0.3  # of a part's best score: what falls below it waits until every part is served
    filler: float = 0.02  # and what falls below this is never shown
    list_share: float = 2.0  # of the budget, for a list or a summary, beside 1 for each other part
    whole_prompt: float = 0.25  # and for what matches the prompt as a whole

    # The order of an index's sections.
    whole_section: float = 1.0  # FTS5's score for all of a section, beside that of its best passage
    page_sum: float = 0.25  # a page scores the sum of its sections, each counting this much of the one before
    same_page: float = 0.75  # a page's later sections make way for other pages
    inbound_links: float = 0.1  # pages that many others link to are the ones that people look for

    # Factors on the entries and the source of a package.
    internal: float = 0.5
    inherited: float = 0.75  # a member says more about the class that defines it
    submodule: float = 0.8  # for each module below the top one: what most users need is exported there
    source: float = 1.0  # lines of source are shown only if they then score above all of the docs


WEIGHTS = Weights()
