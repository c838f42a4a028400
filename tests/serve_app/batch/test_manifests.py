"""A manifest names every file, or the run is refused."""

from unicodedata import normalize

import pytest

from serve_app.batch.order import BatchError
from tests.serve_app.batch.archives import fill
from tests.serve_app.batch.test_sources import FILES, listed

PLAIN = "a.pdf\nGröße, final.pdf\ndeep/b c.PNG\n"
TABLE = 'id,Path,note\n1,a.pdf,x.pdf\n,,\n2,"Größe, final.pdf",\n3,deep/b c.PNG,"two\nlines"\n'
MANIFESTS = {
    "plain.txt": PLAIN.encode(),
    "bom.txt": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell.txt": PLAIN.replace("\n", "\r\n").encode("utf-16"),
    "big-endian.txt": PLAIN.encode("utf-16-be"),
    "mac.txt": normalize("NFD", PLAIN).encode(),
    "old-mac.txt": PLAIN.replace("\n", "\r").encode(),
    "typed.txt": "# To read\n\n  ./a.pdf \n\"Größe, final.pdf\"\n\n'deep\\b c.PNG'".encode(),
    "one-column.csv": 'File name\na.pdf\n"Größe, final.pdf"\ndeep/b c.PNG\n'.encode(),
    "table.csv": TABLE.encode("utf-8-sig"),
    "excel.csv": "sep=;\nOur scans;\nNr;Datei\n1;a.pdf\n2;Größe, final.pdf\n3;deep/b c.PNG\n".encode("cp1252"),
    "unicode-text.txt": "url\tsize\na.pdf\t1\nGröße, final.pdf\t2\ndeep/b c.PNG\t3\n".encode("utf-16"),
    "no-quotes.csv": PLAIN.encode(),
    "headed-no-quotes.csv": f"Documents\n\npath\n{PLAIN}".encode(),
    "titled.csv": f"Documents\n\n{TABLE}".encode(),
    "padded-title.csv": f"Documents,,\n,,\n{TABLE}".encode(),
    "title-with-a-comma.csv": f"Files, March\n{TABLE}".encode(),
    "title-and-no-header.csv": 'Documents,\n1,a.pdf\n2,"Größe, final.pdf"\n3,deep/b c.PNG\n'.encode(),
    "joined.csv": 'path,n\na.pdf,1\n# And\npath,n\n"Größe, final.pdf" ,2\ndeep/b c.PNG'.encode(),
    "no-header.csv": 'a.pdf,1\n"Größe, final.pdf",2\ndeep/b c.PNG,3\n'.encode(),
}


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest_is_read_as_users_save_it(tmp_path, name):
    fill(tmp_path, dict.fromkeys(FILES, b"12") | {name: MANIFESTS[name]})
    assert [(entry.name, entry.problem) for entry in listed(tmp_path / name)] == [(file, None) for file in FILES]


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("Müller, Jörg.pdf\n", ["Müller, Jörg.pdf"]),
        ("File\nMüller, Jörg.pdf\nMeier, Eva.pdf\n", ["Müller, Jörg.pdf", "Meier, Eva.pdf"]),
        ("a.pdf\nMeier, Eva.pdf\n", ["a.pdf", "Meier, Eva.pdf"]),
        ('path\n"The ""Ark"".pdf"\n', ['The "Ark".pdf']),
        ("scan,1\na.pdf,2\n", ["scan", "a.pdf"]),
        ("memory://in/0001,1\na.pdf,2\n", ["memory/in/0001", "a.pdf"]),
        ("document\na.pdf\n", ["document", "a.pdf"]),
        ("path,kind\n0001,file\n0002,file\n", ["0001", "0002"]),
        ("# 1.pdf\n# A comment\na.pdf\n", ["# 1.pdf", "a.pdf"]),
    ],
)
def test_the_files_that_are_there_settle_what_a_manifest_leaves_open(tmp_path, text, paths):
    there = dict.fromkeys(["Müller, Jörg.pdf", "Jörg.pdf", "scan", "document", "# 1.pdf"], b"12")
    manifest = fill(tmp_path, there | {"list.csv": text.encode()}) / "list.csv"
    assert [entry.name for entry in listed(manifest)] == paths


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a.pdf,b.pdf\n", "Give it the heading `path`"),
        (b"PK\3\4\0\0\0", "neither named as"),
        (b'path,note\na.pdf,"urgent\nb.pdf,\n', "Line 2 .* opens a quote"),
        (b'a.pdf,"urgent\nb.pdf,\n', "Line 1 .* opens a quote"),
        (b'path,note\n0001,"urgent\n0002,\n', "Line 2 .* opens a quote"),
        (b'path,note\na.pdf,"urgent\nb.pdf,"later"\nc.pdf,\n', "Line 2 .* opens a quote"),
        (b'path,note\na.pdf,"urgent\nb.pdf,\nc.pdf,size 5"\n', "Line 2 .* opens a quote"),
        (b'path,note\na.pdf,"urgent\n' + b"b.pdf,\n" * 20_000, "quote left open"),
        (b'path,note\nmemory://in/1,"urgent\nmemory://in/2,size 5"\n', "Line 2 .* opens a quote"),
        (b"id,path\n1,a.pdf\nb.pdf\n", "Line 3 .* has no path in column 2"),
        (b"id,path\n1,a.pdf\n\n2,\n", "Line 4 .* has no path in column 2"),
        (b"id,path\n1,Meier, Eva.pdf\n2,a.pdf\n", "Line 2 .* more cells than the header"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_manifest_that_is_unclear_is_refused(tmp_path, data, message):
    with pytest.raises(BatchError, match=message):
        listed(fill(tmp_path, {"list.csv": data}) / "list.csv")
