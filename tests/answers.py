"""One block of text as each model writes it, from a box in thousandths."""


def div(html, label="Text", bbox="100 100 900 200"):
    return f'<div data-bbox="{bbox}" data-label="{label}">{html}</div>'


def surya(text, box):
    return div(f"<p>{text}</p>", bbox=" ".join(map(str, box)))


def surya_2_5(html, box, label="Text"):
    return "".join(f"<|{token}|>" for token in (label, *box)) + html


def deepseek(markdown, box, label="text"):
    return f"<|ref|>{label}<|/ref|><|det|>[{list(box)}]<|/det|>\n{markdown}\n\n"


def lighton(markdown, box, label="text"):
    return f"![{label}]({','.join(map(str, box))}) {markdown}\n\n"


def granite(text, box):
    return f"<text>{''.join(f'<loc_{edge // 2}>' for edge in box)}{text}</text>\n"


WRITERS = {
    "datalab-to/surya-ocr-2": surya,
    "datalab-to/surya-ocr-2.5": surya_2_5,
    "lightonai/LightOnOCR-3-0.8B": lighton,
    "lightonai/LightOnOCR-3-4B": lighton,
    "deepseek-ai/DeepSeek-OCR": deepseek,
    "deepseek-ai/DeepSeek-OCR-2": deepseek,
    "ibm-granite/granite-docling-258M": granite,
}
# Pieces of every model's syntax, to be shuffled.
FRAGMENTS = [
    *(write("words", box) for write in dict.fromkeys(WRITERS.values()) for box in [(1, 2, 300, 400), (9999, 9, 0, 9)]),
    *('<div data-bbox="1 2 3 4" data-label="Table">', '<div data-bbox="', "<div>", "</div>", "```html\n", "\n```"),
    *("<table>", "<tr>", '<td colspan="999">', '<td data-kind="ghost">', "<th data-rs=2>", "</table>", "<caption>"),
    *("<ul>", '<ol start="9999" type="I">', "<li>", "</li>", "1. ", "<b>", "</b>", "<pre>", "<code>", "<br>", "<h1>"),
    *("<math>", "</math>", "<input checked>", '<input type="checkbox">', "<script>", "<", ">", "&", '"', "<p a="),
    *("<|Table|><|1|><|2|><|3|><|4|>", "<|box|>", "<|7|>", "<|", "|>"),
    *(deepseek("", (1, 2, 3, 4), "table"), deepseek("", (1, 2, 3, 4), "title"), "<|ref|>", "<|/ref|><|det|>", "[[1, "),
    *("\\(", "\\)", "\\[", "\\]", "\\", "# ", "| a ", "|---|\n", "*", "_", "`", "[", "]", "$", "\n", "\n\n", " ", "a-"),
    *(f"<{tag}>" + "<loc_5>" * 4 for tag in ("otsl", "list_item", "code", "formula", "caption", "picture", "title")),
    *(lighton("", (1, 2, 3, 4), label) for label in ("text+", "chart", "image", "code", "formula", "title")),
    *("$$", "\\$", "<doctag>", "<ordered_list>", "</otsl>", "<fcel>", "<lcel>", "<ucel>", "<xcel>", "<nl>", "<loc_"),
    *('{"label": "Row", "bbox": "1 2 3 4", "count": 5}', '{"label": [], "bbox": null, "count": -1}', "{", "}", "9" * 9),
]
