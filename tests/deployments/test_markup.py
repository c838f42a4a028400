import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deployments.markup.markdown import to_markdown
from deployments.markup.text import to_text
from tests.rendering import parse, rendered, sanitize


@pytest.mark.parametrize(
    ("written", "markdown", "text"),
    [
        ("<h2>Terms</h2><p>Net <b>30</b>\n <i>days</i></p>", "## Terms\n\nNet **30** *days*", "Terms\nNet 30 days"),
        ("<b>a<br><br>b</b>", "**a**  \n  \n**b**", "a\nb"),
        ("<b>a<br></b>b", "**a**  \nb", "a\nb"),
        ("![a]<b><i></i></b>(x.png)", "![a]\\(x.png)", "![a](x.png)"),
        ("<pre>a<br>b</pre>", "```\na\nb\n```", "a\nb"),
        ("<ol><li>a</li><li></li><li>c</li></ol>", "1. a\n2.\n3. c", "1. a\n2. \n3. c"),
        ('<ul><li>a<ol start="3"><li>b</li></ol>c</li></ul>', "- a\n\n  3. b\n\n  c", "a\n3. b\nc"),
        ("<p>a<br>b</p>", "a  \nb", "a\nb"),
        ("<p><b>Total:</b>5 m<sup>2</sup></p>", "<b>Total:</b>5 m<sup>2</sup>", "Total:5 m²"),
        (
            "<p>CO<sub>2</sub>, 3<sup>rd</sup>, 10<sup>n</sup></p>",
            "CO<sub>2</sub>, 3<sup>rd</sup>, 10<sup>n</sup>",
            "CO₂, 3rd, 10^n",
        ),
        ("<p>in <del>60</del> 30 days</p>", "in <del>60</del> 30 days", "in ~~60~~ 30 days"),
        ("<p>snake_case, R&amp;D, [1], 3 &lt; 4</p>", "snake_case, R&D, [1], 3 < 4", "snake_case, R&D, [1], 3 < 4"),
        ("<ul><li>• a<ul><li>- b</li></ul></li><li>-5</li></ul>", "- a\n  - b\n- -5", "a\nb\n-5"),
        ("<ul><li>3. a</li><li>4. b</li></ul>", "3. a\n4. b", "3. a\n4. b"),
        ("<ol><li>2. a</li><li>7. b</li></ol>", "- 2\\. a\n- 7\\. b", "2. a\n7. b"),
        ("<ol><li>(a) x</li><li>(b) y</li></ol>", "- (a) x\n- (b) y", "(a) x\n(b) y"),
        ('<ol type="i" start="4"><li>x</li><li>y</li></ol>', "- iv. x\n- v. y", "iv. x\nv. y"),
        ("<p>If <math>a_1 <b * c</math>, stop</p>", "If $a_1 < b * c$, stop", "If a_1 <b * c, stop"),
        ('<math display="block">\\frac{a}{b}\n= 5$</math>', "$$\\frac{a}{b} = 5\\$$$", "\\frac{a}{b} = 5$"),
        ("<pre>if a &lt; b:\n  ```</pre>", "````\nif a < b:\n  ```\n````", "if a < b:\n  ```"),
        ('<p><input type="checkbox" checked/> Yes <input type="radio"> No</p>', "☑ Yes ☐ No", "☑ Yes ☐ No"),
        ('<p>Name: <input type="text" value="A &lt;b>"></p>', "Name: A \\<b>", "Name: A <b>"),
        (
            "<table><caption>Stock</caption><tr><th>a|b</th><th>c</th></tr><tr><td>1<br>2</td></tr></table>",
            "Stock\n\n| a\\|b | c |\n| --- | --- |\n| 1<br>2 |  |",
            "Stock\na|b\tc\n1 2",
        ),
        (
            '<table><tr><td colspan="2">*a*\n\n<math>x^2</math></td></tr><tr><td rowspan="1">b<td>c</table>',
            '<table><tbody>\n<tr><td colspan="2">*a* $x^2$</td></tr>\n<tr><td>b</td><td>c</td></tr></tbody>\n</table>',
            "*a* x^2\nb\tc",
        ),
    ],
)
def test_html_becomes_markdown_and_text(written, markdown, text):
    clean = sanitize(written)
    assert (to_markdown(clean), to_text(clean)) == (markdown, text)


@pytest.mark.parametrize(
    ("written", "clean"),
    [
        ('<p onclick="x()" style="color:red">a</p>', "<p>a</p>"),
        ('<a href="javascript:x()">a</a><img src="x.png" onerror="x()">', "a"),
        ("<script>x()</script>", "&lt;script&gt;x()&lt;/script&gt;"),
        (
            "<p>List<T>, <me@example.org>, <!-- c --></p>",
            "<p>List&lt;T&gt;, &lt;me@example.org&gt;, &lt;!-- c --&gt;</p>",
        ),
        ("<p>a<b and c>d</p>", "<p>a&lt;b and c&gt;d</p>"),
        ("<math><img src=x onerror=y></math>", "<math>&lt;img src=x onerror=y&gt;</math>"),
        ("</div></section><p><b>open", "&lt;/section&gt;<p><b>open</b></p>"),
    ],
)
def test_sanitising_keeps_the_words_and_nothing_that_runs(written, clean):
    assert sanitize(written) == clean


@pytest.mark.parametrize(
    ("written", "markdown"),
    [
        ("λ<sub>g</sub> = 1", "λ<sub>g</sub> = 1"),
        ("<b>1. a</b> - b", "**1. a** - b"),
        ("<h2>7. Theory</h2>", "## 7. Theory"),
        ("<table><tr><td>1) a<br>- b</td><td>> 4</td></tr></table>", "| 1) a<br>- b | > 4 |\n| --- | --- |"),
        ("1) a<br>=", "1\\) a  \n\\="),
        ("<b>a<br></b>- b", "**a**  \n\\- b"),
        ("<b>a<br>- b</b>", "**a  \n\\- b**"),
        ("<b> </b># a", "\\# a"),
    ],
)
def test_what_opens_a_block_is_escaped_only_at_the_start_of_a_line(written, markdown):
    assert to_markdown(sanitize(written)) == markdown


@pytest.mark.parametrize(
    ("opening", "part"),
    [
        ("<table><tbody>", '<tr><td colspan="2"><b>a</b><br></td><th><table><tr><td>b</td></tr></table></th></tr>'),
        ("<table><tbody>", "<tr><td><p>a<p>b<th><ul><li>c</ul>"),
        ("<ul>", "<li><p>a</p><ul><li>b<li><i>c</i></ul>"),
        ("<div>", "<p>a<span>b</span><img/>"),
    ],
)
def test_a_block_with_many_tags_is_sanitised_like_one_with_few(opening, part):
    content = sanitize(opening + part).removeprefix(opening).rpartition("</tbody>" if "tbody" in opening else "</")[0]
    assert sanitize(opening + part * 200) == sanitize(opening + part).replace(content, content * 200)


PIECES = [*"\\`*_{}[]()<>#+-.!|~$&=:1aé ", "**", "```", "---", "1. ", "&amp;", "&#35;", "<b>", "](", "]: ", "http://x"]
words = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).map(html.escape)
inline = st.recursive(
    words | st.sampled_from(["<br>", "<b></b>", "<code></code>"]),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map("".join)
        | st.builds("<{0}>{1}</{0}>".format, st.sampled_from(["b", "i", "sup", "code", "del", "span"]), inner)
    ),
    max_leaves=5,
)
frames = st.sampled_from(
    [
        "{}",
        "<p>{}</p>",
        "<h2>{}</h2>",
        "<pre>{}</pre>",
        "<blockquote>{}</blockquote>",
        "<ul><li>{}</li><li>x</li></ul>",
        "<table><tr><td>{0}</td><td>x</td></tr><tr><td>x</td><td>{0}</td></tr></table>",
        '<table><tr><td colspan="2">{}</td></tr></table>',
    ]
)


@given(frames, inline)
def test_rendered_markdown_says_what_the_html_said(frame, content):
    clean = sanitize(frame.format(content))
    assert "".join(rendered(to_markdown(clean)).get_text().split()) == "".join(parse(clean).get_text().split())


@given(st.lists(st.sampled_from([*PIECES, "<math>", "</math>", "<img src=x>", "<script>", "<table>", "<td>", "<li>"])))
def test_no_answer_renders_as_anything_that_runs_or_fetches(pieces):
    clean = sanitize("".join(pieces))
    assert not parse(clean).select("script, img, a")
    assert not rendered(to_markdown(clean)).select("script, img, a")


def test_as_text_each_cell_stands_in_its_own_column_beside_merged_ones():
    table = (
        "<table><caption>Sales</caption><thead><tr><th>Region<th colspan=2>Sold</thead>"
        "<tr><td rowspan=2>North<td>Leeds<td rowspan=2>12<tr><td>York<tr><td colspan=2>Total<td>31</table>"
    )
    assert to_text(sanitize(table)) == "Sales\nRegion\tSold\nNorth\tLeeds\t12\n\tYork\nTotal\t\t31"


def test_huge_spans_do_not_make_a_huge_text():
    table = sanitize(f"<table><tr>{'<td rowspan=999 colspan=999>a' * 20}{'<tr><td>b' * 200}</table>")
    assert len(to_text(table)) < len(table)
