import pytest

from tests.browser import expect
from tests.playback import div
from tests.serve_app.web.steps import start


def mathml(service, latex):
    return service.http.post("/web/math", json=[{"latex": latex, "display": True}]).raise_for_status().json()[0]


def test_mathematics_is_drawn_and_what_cannot_be_stays_latex(surya, script, tab):
    formulas = [r"\frac{a}{b} \tag{7}", r"\frac{c", r"\text{&lt;img src=x onerror=alert(1)&gt;}"]
    script.reset({10: div("".join(f'<math display="block">{latex}</math>' for latex in formulas), "Equation")})
    start(tab, surya, 10)
    above, below = (tab.locator("mfrac mi", has_text=letter).bounding_box() for letter in "ab")
    assert above["y"] + above["height"] <= below["y"]
    expect(tab.locator("mtd", has_text="(7)")).to_have_css("text-align", "right")
    expect(tab.locator(".latex")).to_have_text(r"\frac{c")
    expect(tab.locator("mtext").last).to_have_text("<img src=x onerror=alert(1)>")
    assert tab.locator("[onerror]").count() == 0


def test_a_page_with_more_formulas_than_one_request_takes_has_all_drawn(surya, script, tab):
    assert surya.http.post("/web/math", json=[{"latex": "x", "display": False}] * 101).status_code == 422
    script.reset({10: div(" ".join(f"<math>x_{{{n * n}}}</math> and" for n in range(101)))})
    start(tab, surya, 10)
    expect(tab.locator("msub")).to_have_count(101)


@pytest.mark.parametrize(
    "latex",
    ["{" * 20_000, "{" * 900 + "}" * 900, "x" * 2001, r"\def\a#1{\a{#1#1}}\a x", r"\newcommand{\a}{x}\a"],
    ids=["endless", "deep", "long", "doubling", "macro"],
)
def test_a_formula_that_could_take_unbounded_work_is_not_drawn(surya, latex):
    assert mathml(surya, latex) is None


def test_a_formula_gets_no_link_no_id_and_no_number_of_its_own(surya):
    drawn = mathml(surya, r"\begin{align}a &= \eqref{b} \tag{7} \label{file} \\ c &= d\end{align}")
    assert "(7)" in drawn
    assert [part for part in ("href", " id=", "(1)") if part in drawn] == []
