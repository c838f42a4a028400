"""Charts, SmartArt and equations, which a file holds as data."""

import datetime

import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from math_core import LatexToMathML
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE

from deployments.native import pictures
from tests.deployments.native.files import NAMESPACES, deck, fill_shape, run, saved, word, written

PLACE = 0, 0, 3_000_000, 3_000_000


def with_graphic(kind, attribute, xml, times=1):
    """A document that shows the part `xml`."""
    graphic = f'<a:graphicData uri="http://example.com/{kind}"><a:any r:{attribute}="graphic"/></a:graphicData>'
    document = word(f"<w:p><w:r><w:drawing>{graphic}</w:drawing></w:r></w:p>" * times)
    part = Part(PackURI("/word/graphic.xml"), "text/xml", f"<all {NAMESPACES}>{xml}</all>".encode(), None)
    document.part.rels.add_relationship(f"http://example.com/{kind}", part, "graphic")
    return document


def test_a_chart_is_its_title_and_a_table_of_its_figures_as_shown(read):
    presentation, data = deck(""), CategoryChartData(number_format="0%")
    data.categories = [datetime.date(2024, 5, 1), datetime.date(2024, 6, 1)]
    data.add_series("Pears", [None, 0.25])
    data.add_series("<Plums>", [0.5, 0.75])
    chart = presentation.slides[0].shapes.add_chart(XL_CHART_TYPE.LINE, *PLACE, data).chart
    chart.chart_title.text_frame.text, chart.value_axis.axis_title.text_frame.text = "Ripe", "share"
    chart.category_axis.axis_title.text_frame.text = "Day"
    [page] = read(presentation)
    assert [(block["label"], block["text"]) for block in page["blocks"]] == [
        ("Caption", "Ripe (share)"),
        ("Table", "Day\tPears\t<Plums>\n2024-05-01\t\t50%\n2024-06-01\t25%\t75%"),
    ]
    assert page["warnings"] == []


def test_series_with_x_values_of_their_own_have_a_table_each(read):
    presentation, data = deck(""), XyChartData()
    data.add_series("Oak").add_data_point(1, 2)
    data.add_series("Ash").add_data_point(3, 4)
    presentation.slides[0].shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, *PLACE, data)
    assert [block["text"].split() for block in read(presentation)[0]["blocks"]] == [
        ["Oak", "1", "2"],
        ["Ash", "3", "4"],
    ]


def test_a_sheets_chart_is_read(surya):
    def fill(book, sheet):
        sheet.write_row("A1", ["May", 742])
        chart = book.add_chart({"type": "pie"})
        chart.add_series({"name": "Sold", "categories": "=Sales!$A$1:$A$1", "values": "=Sales!$B$1:$B$1"})
        sheet.insert_chart("A5", chart)

    assert surya.pages(written(fill))[0]["markdown"].endswith("|  | Sold |\n| --- | --- |\n| May | 742 |")


def test_a_documents_chart_of_the_newer_kind_is_read(read):
    data = '<strDim><lvl><pt idx="0">Tax</pt></lvl></strDim><numDim><lvl><pt idx="0">-4</pt></lvl></numDim>'
    series = '<region><series><tx><txData><v>Cash</v></txData></tx><dataId val="0"/></series></region>'
    xml = f'<chartData><data id="0">{data}</data></chartData><chart><plotArea>{series}</plotArea></chart>'
    assert read(with_graphic("chartex", "id", xml))[0]["markdown"] == "|  | Cash |\n| --- | --- |\n| Tax | -4 |"


def test_smartart_is_a_nested_list_in_its_own_order_even_with_a_loop(read):
    point = '<pt modelId="{0}"><t><a:p><a:r><a:t>{0}</a:t></a:r></a:p></t></pt>'
    points = "".join(map(point.format, ["Load", "Scales", "Weigh"])) + '<pt modelId="top" type="doc"/>'
    links = [("top", "Load", 1), ("top", "Weigh", 0), ("Weigh", "Scales", 0), ("Scales", "Weigh", 0)]
    xml = "".join('<cxn srcId="{}" destId="{}" srcOrd="{}"/>'.format(*link) for link in links)
    document = with_graphic("diagram", "dm", f"<ptLst>{points}</ptLst><cxnLst>{xml}</cxnLst>")
    assert read(document)[0]["markdown"] == "- Weigh\n  - Scales\n- Load"


def test_a_graphic_counts_towards_its_limit_each_time_that_it_is_shown(surya, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_GRAPHICS_MB", 1)
    response = surya.post(saved(with_graphic("diagram", "dm", " " * 400_000, times=3)))
    assert (response.status_code, "charts and diagrams" in response.text) == (413, True)


def omml(name, settings="", **parts):
    inside = "".join(
        f"<m:{part}>{content if '<m:' in content else letters(content)}</m:{part}>" for part, content in parts.items()
    )
    return f"<m:{name}><m:{name}Pr>{settings}</m:{name}Pr>{inside}</m:{name}>"


def letters(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.mark.parametrize(
    ("xml", "latex"),
    [
        (omml("f", num="1", den=omml("rad", deg="3", e="x")), r"\frac{1}{\sqrt[3]{x}}"),
        (omml("nary", '<m:chr m:val="∑"/>', sub="i", sup="n", e=omml("sSub", e="x", sub="i")), r"\sum_{i}^{n}{x_{i}}"),
        (omml("d", '<m:begChr m:val="{"/><m:endChr m:val=""/>', e="a"), r"\left\{a\right."),
        (omml("m", mr=f"<m:e>{letters(1)}</m:e><m:e>{letters(2)}</m:e>"), r"\begin{matrix}1 & 2\end{matrix}"),
        (omml("func", fName="sin", e=omml("acc", e="θ")), r"\sin {\hat{θ}}"),
        (letters("5% ") + f"<w:del>{letters(9)}</w:del>", r"5\%"),
    ],
)
def test_an_equation_on_a_line_of_its_own_is_displayed_as_latex(read, xml, latex):
    [block] = read(word(f"<w:p><m:oMathPara><m:oMath>{xml}</m:oMath></m:oMathPara></w:p>"))[0]["blocks"]
    assert (block["label"], block["text"]) == ("Equation", latex)
    assert LatexToMathML().convert_with_local_state(latex, displaystyle=True)


def test_an_equation_stands_within_a_paragraph_or_a_slides_title(read):
    equation = f"<m:oMath>{omml('sSup', e='𝑘', sup='2')}</m:oMath>"
    presentation = deck("")
    fill_shape(presentation.slides[0].shapes.title, f"<a:p><a:r><a:t>Area </a:t></a:r><a:m>{equation}</a:m></a:p>")
    assert read(word(f"<w:p>{run('Area ')}{equation}</w:p>"))[0]["markdown"] == "Area $k^{2}$"
    assert read(presentation)[0]["markdown"] == "# Area $k^{2}$"
