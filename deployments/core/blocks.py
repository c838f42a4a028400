from deployments.markup.markdown import to_markdown
from deployments.results import Block


def block_markdown(block: Block) -> str:
    markdown = to_markdown(block.html)
    return f"![{block.label}]({block.picture.name})\n\n{markdown}".rstrip() if block.picture else markdown
