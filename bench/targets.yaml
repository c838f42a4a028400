# What we hold each ratio of `make bench` and `make bench-drafts` to. README.md here and docs/performance.md say what
# each measures. On shared cores a ratio varies by a tenth, so a verdict near its target can go either way.

# Beside a model
words_on_their_line: {at_least: 0.97}
digits_mended: {at_least: 0.95}
right_numbers_kept: {at_least: 1}
second_reading_caught: {at_least: 0.85}
draft_decode: {at_least: 3}

# Serving
replica_ceiling: {at_least: 2}  # Missed. Most of what is left is vLLM's own handling of each step.
front_end: {at_least: 0.5}  # Missed. Ray's cost for each page outweighs our own stages.
legacy_vs_read: {at_least: 0.85}
pdf_vs_read: {at_least: 0.85}
scaling_4: {at_least: 3.6}
batch_vs_http: {at_least: 0.9}
vs_sequential: {at_least: 1.8}

# Growth
memory_10x: {at_most: 1.25}
batch_memory_10x: {at_most: 1.25}
upload_memory: {at_most: 1.5}  # Missed. Serve's proxy hands over all that it has queued at once.
document_time_10x: {at_most: 12}
document_memory_10x: {at_most: 12}
words_10x: {at_most: 15}
native_10x: {at_most: 12}

# The embedded engine
scans_vs_rapidocr: {at_least: 2}
digital_vs_rapidocr: {at_least: 5}
digital_vs_pymupdf4llm: {at_least: 1.5}
real_digital_vs_pymupdf4llm: {at_least: 2}  # Missed. We read the text in pictures, and the peer does not.
