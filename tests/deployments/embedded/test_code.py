"""Listings, and what only looks like one."""

import html

import pytest

from tests.deployments.embedded.test_meaning import STORY
from tests.rendering import rendered

MONO = "font: 10pt/1.4 Liberation Mono"
PYTHON = "import os\n\n# Add up the sizes\ndef total(paths):\n    return sum(map(os.path.getsize, paths))\n"
RUBY = "class Invoice\n  def total\n    items.sum do |item|\n      item.price\n    end\n  end\nend\n"
SHELL = "$ cd harbour\n$ make install --quiet\n"


def numbered(code):
    number = "<span style='font: 9pt Liberation Sans; display: inline-block; width: 2.5em'>{}</span>"
    rows = (f"<div>{number.format(n)}{html.escape(line)}</div>" for n, line in enumerate(code.splitlines(), 1))
    return f"<pre style='{MONO}'>{''.join(rows)}</pre>"


def listings(markdown):
    return [tag.get_text() for tag in rendered(markdown).select("pre")]


@pytest.mark.parametrize("code", [PYTHON, RUBY, SHELL], ids=["python", "ruby", "shell"])
@pytest.mark.parametrize("colours", ["", "color: #ddd; background: #223"], ids=["light", "dark"])
def test_a_listing_is_whole_from_its_first_line_to_its_last(markdown, printed, code, colours):
    pre = f"<pre style='{MONO}; padding: 8pt; {colours}'>{html.escape(code)}</pre>"
    assert listings(markdown(printed(f"<p>{STORY}</p>{pre}<p>{STORY}</p>", size=(6, 5)))) == [code]


@pytest.mark.parametrize("code", [PYTHON, RUBY], ids=["python", "ruby"])
def test_line_numbers_stay_out_of_a_listing_and_out_of_the_text(markdown, printed, code):
    read = markdown(printed(f"<p>{STORY}</p>{numbered(code)}<p>{STORY}</p>", size=(6, 5)))
    assert listings(read) == [code]
    assert not any(map(str.isdigit, read))


def test_line_numbers_are_kept_as_furniture(embedded, printed):
    [page] = embedded.pages(printed(f"<p>{STORY}</p>{numbered('gem install harbour')}<p>{STORY}</p>", size=(6, 5)))
    blocks = [(block["label"], block["layer"], block["text"]) for block in page["blocks"] if block["label"] != "Text"]
    assert blocks == [("Code", "body", "gem install harbour"), ("PageFooter", "furniture", "1")]
    assert not page["notices"]


def test_quantities_are_no_line_numbers(markdown, printed):
    items = ["rope_long", "hook_small", "net_fine"]
    rows = "".join(f"{n}   {item:<20}{n + 3}.50\n" for n, item in enumerate(items, 1))
    read = markdown(printed(f"<p>{STORY}</p><pre style='{MONO}'>{rows}</pre>", size=(6, 4)))
    assert rendered(read).get_text(" ").split()[-9:] == rows.split()


def test_items_that_quote_commands_are_no_listing(embedded, printed):
    steps = ["Fork it", "Save it with <code>git commit -am 'Add a feature'</code>"]
    steps += ["Send it with <code>git push origin my-new-feature</code>", "Ask for a review"]
    [page] = embedded.pages(printed(f"<p>{STORY}</p><ol><li>{'<li>'.join(steps)}</ol>", size=(6, 4)))
    assert not listings(page["markdown"])


def test_typed_labels_and_clauses_are_no_code(markdown, printed):
    typed = "CASE NAME:\nDATE FILED:\nDATE SERVED:\n\nthe tenant pays the rent;\nthe owner mends the roof;"
    assert not listings(markdown(printed(f"<pre style='{MONO}'>{typed}</pre>", size=(5, 4))))
