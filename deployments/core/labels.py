"""Our labels are Surya's. Its models, and the legacy API, also use the raw spellings here."""

import re

from deployments.results import Label

LABELS: dict[str, Label] = {
    "Bibliography": "Bibliography",
    "Blank-Page": "BlankPage",
    "Caption": "Caption",
    "Chemical-Block": "ChemicalBlock",
    "Code-Block": "Code",
    "Complex-Block": "Figure",
    "Diagram": "Diagram",
    "Equation-Block": "Equation",
    "Figure": "Figure",
    "Footnote": "Footnote",
    "Form": "Form",
    "Image": "Picture",
    "List-Group": "ListGroup",
    "Page-Footer": "PageFooter",
    "Page-Header": "PageHeader",
    "Section-Header": "SectionHeader",
    "Table": "Table",
    "Table-Of-Contents": "TableOfContents",
    "Text": "Text",
}
RAW_LABELS = {label: raw for raw, label in LABELS.items()}
UNREAD: set[Label] = {"BlankPage", "Diagram", "Figure", "Picture"}  # Surya reads no text in these.

# How the text of a numbered caption begins.
CAPTION = re.compile(
    r"(?i)(?:fig(?:ure|ura)?\.?|table(?:au)?|tab(?:elle|la|\.)|abb(?:ildung|\.)|listing|exhibit|[图表図]) ?\d"
)
