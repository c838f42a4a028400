"""Pages to a document, whichever reader made them: furniture, headings, joins and chunks."""
