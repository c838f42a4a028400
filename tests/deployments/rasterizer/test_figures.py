import base64
import io

import pytest
from PIL import Image

from tests import samples
from tests.playback import div, grey_pdf


def opened(url):
    return Image.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/jpeg;base64,"))))


def test_a_model_s_figures_are_cut_out_and_linked_in_their_place(surya, script):
    script.reset(
        {
            10: div("<p>Above</p>")
            + div("<img/>", "Image", "250 250 750 500")
            + div("<p>Below</p>", bbox="0 600 999 700")
        }
    )
    data = grey_pdf(10, patches=[((250, 250, 750, 500), 200)])
    [page] = surya.pages(data, pictures=True)
    picture = page["blocks"][1]["picture"]

    assert page["markdown"] == "Above\n\n![Picture](page-1-1.jpg)\n\nBelow"
    assert (picture["name"], opened(picture["url"]).size) == ("page-1-1.jpg", (192, 96))
    assert opened(picture["url"]).resize((1, 1)).getpixel((0, 0)) == pytest.approx((205,) * 3, abs=10)
    assert f"![Picture]({picture['url']})" in surya.post(data, pictures=True, format="markdown").text
    assert f'src="{picture["url"]}"' in surya.post(data, pictures=True, format="html").text
    assert "picture" not in surya.pages(data)[0]["blocks"][1]


@pytest.mark.parametrize("text_layer", ["auto", "never"])
def test_the_embedded_engine_finds_a_photograph_with_no_text_in_it(embedded, text_layer):
    [page] = embedded.pages(samples.illustrated(), pictures=True, text_layer=text_layer, dpi=144)
    assert [block["label"] for block in page["blocks"]] == ["SectionHeader", "Text", "Picture", "Text"]
    assert page["blocks"][2]["bbox"] == pytest.approx([120, 240, 600, 560], abs=8)
    left, right = (opened(page["blocks"][2]["picture"]["url"]).getpixel((x, 100)) for x in (20, 460))
    assert (left[0] > 200 > left[2], right[2] > 200 > right[0]) == (True, True)


def test_a_table_s_rules_are_no_picture(embedded):
    assert "![" not in embedded.post(samples.INVOICE.read_bytes(), pictures=True, format="markdown").text
