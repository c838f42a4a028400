"""A mail's own text, and then its attachments' pages."""

import json
from email.message import EmailMessage

import msgforge
import pymupdf
import pytest

from deployments.native import limits
from deployments.native.mail import unpacking
from tests.deployments.native.files import edited, grey_picture, paragraph, saved, word, workbook
from tests.playback import grey_pdf


def message(subject="Invoices", body="Both are attached.", **attachments):
    mail = EmailMessage()
    mail["Subject"], mail["From"], mail["To"] = subject, "Jörg <joerg@example.org>", "ada@example.org"
    mail["Date"] = "Mon, 05 Jan 2026 09:00:00 +0100"
    mail.set_content(body)
    for name, content in attachments.items():
        kind = {} if isinstance(content, EmailMessage) else {"maintype": "application", "subtype": "octet-stream"}
        mail.add_attachment(content, filename=name.replace("_", "."), **kind)
    return mail


def eml(**attachments):
    return message(**attachments).as_bytes()


def msg(**attachments):
    mail = msgforge.Message(subject="Invoices", text_body="Both are attached.", to=[("ada@example.org", "Ada")])
    for name, content in attachments.items():
        mail.attach_bytes(name.replace("_", "."), content)
    return mail.as_bytes()


def picture_document():
    document = word(paragraph("Hello"))
    document.add_picture(grey_picture(30))
    return saved(document)


def test_the_subject_is_the_title_and_the_headers_stand_before_the_body(surya):
    document = surya.post(eml()).json()
    assert (document["title"], document["pages"][0]["attachment"]) == ("Invoices", None)
    assert [block["text"] for block in document["pages"][0]["blocks"]] == [
        "Invoices",
        "From: Jörg <joerg@example.org>\nTo: ada@example.org\nDate: Mon, 05 Jan 2026 09:00:00 +0100",
        "Both are attached.",
    ]


@pytest.mark.parametrize("write", [eml, msg])
def test_each_attachment_s_pages_follow_under_its_name(surya, script, write):
    files = {"a_pdf": grey_pdf(10, 11), "b_docx": picture_document(), "c_png": grey_picture(20).read(), "d_txt": b"Hi"}
    first, *others = surya.pages(write(**files))
    assert all(words in first["markdown"] for words in ("# Invoices", "ada@example.org", "Both are attached."))
    assert [(page["number"], page["attachment"], page["markdown"]) for page in others] == [
        (2, "a.pdf", "grey 10"),
        (3, "a.pdf", "grey 11"),
        (4, "b.docx", "Hello\n\ngrey 30"),
        (5, "c.png", "grey 20"),
        (6, "d.txt", "Hi"),
    ]


def test_an_attachment_that_cannot_be_read_gets_a_notice_and_the_rest_is_read(surya, script):
    locked = pymupdf.open(stream=grey_pdf(11)).tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="tulip")
    bad = {"cut_pdf": grey_pdf(12)[:200], "locked_pdf": locked, "tool_exe": b"MZ" + bytes(99), "empty_txt": b""}
    first, second = surya.pages(eml(**bad, good_pdf=grey_pdf(10)))
    assert (second["number"], second["markdown"]) == (2, "grey 10")
    named = sorted(notice["message"].split("“")[1].split("”")[0] for notice in first["notices"])
    assert named == ["cut.pdf", "empty.txt", "locked.pdf", "tool.exe"]


def test_forwarded_mail_nests_up_to_a_depth(surya, script, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_FORWARDS", 2)
    outlook = msg(a_pdf=grey_pdf(10), deep_eml=eml())
    pages = surya.pages(eml(fwd_eml=message("Fwd", old_msg=outlook)))
    assert [page["attachment"] for page in pages] == [None, "fwd.eml", "fwd.eml/old.msg", "fwd.eml/old.msg/a.pdf"]
    assert "“fwd.eml/old.msg/deep.eml” was not read" in pages[0]["warnings"][0]


def test_a_signed_mail_that_outlook_saved_gives_its_attachments(surya, script):
    signed = message(a_pdf=grey_pdf(10))
    signed.add_attachment(b"signature", "application", "pkcs7-signature", filename="smime.p7s")
    signed.set_type("multipart/signed")
    outlook = msgforge.Message(subject="Signed")
    outlook.attach_bytes("smime.p7m", signed.as_bytes(), mime_type="multipart/signed")
    first, second = surya.pages(outlook.as_bytes())
    assert (first["markdown"].endswith("Both are attached."), first["notices"]) == (True, [])
    assert (second["attachment"], second["markdown"]) == ("a.pdf", "grey 10")


def test_attachments_of_one_name_are_told_apart(surya, script):
    mail = message(a_pdf=grey_pdf(10))
    mail.add_attachment(grey_pdf(11), "application", "pdf", filename="a.pdf")
    assert [page["attachment"] for page in surya.pages(mail.as_bytes())] == [None, "a.pdf", "a.pdf (2)"]


def test_of_two_forms_of_the_body_the_html_is_read_and_a_pasted_picture_gets_a_page(surya, script):
    mail = message(body="Pears 12")
    mail.add_alternative("<table><tr><th>Item<th>Price<tr><td>Pears<td>12</table><img src='cid:a'>", subtype="html")
    mail.get_payload()[1].add_related(grey_picture(10).read(), "image", "png", cid="<a>")
    first, second = surya.pages(mail.as_bytes())
    assert (first["markdown"].count("Pears"), "| Pears | 12 |" in first["markdown"], first["notices"]) == (1, True, [])
    assert (second["attachment"], second["markdown"]) == ("unnamed.png", "grey 10")


@pytest.mark.parametrize(("label", "encoding"), [("iso-8859-1", "cp1252"), ("us-ascii", "utf-8"), ("8bit?", "utf-8")])
def test_a_body_is_read_in_the_encoding_that_it_really_has(surya, label, encoding):
    head = f"From: a@example.org\r\nSubject: <b>Größe</b>\r\nContent-Type: text/plain; charset={label}\r\n\r\n"
    [page] = surya.pages(head.encode() + "Größe: 12 €".encode(encoding))
    assert (page["blocks"][0]["text"], page["blocks"][-1]["text"]) == ("<b>Größe</b>", "Größe: 12 €")


def test_a_header_and_a_body_in_an_encoding_that_is_not_named_keep_their_letters(surya):
    mail = "From: a@example.org\nSubject: Grüße über 5 €\nContent-Type: text/plain; charset=utf-8\n\nGrüße über 5 €"
    [page] = surya.pages(mail.encode("cp1252"))
    assert page["markdown"].count("Grüße über 5 €") == 2


@pytest.mark.parametrize(("parameter", "cut"), [("", "An \r\ninvoice"), ("; delsp=yes", "An in \r\nvoice")])
def test_lines_that_the_mail_program_cut_are_joined(surya, parameter, cut):
    head = f"From: a@example.org\r\nSubject: Hi\r\nContent-Type: text/plain; format=flowed{parameter}\r\n\r\n"
    [page] = surya.pages(f"{head}{cut}\r\n-- \r\nAda".encode())
    assert page["blocks"][-1]["text"] == "An invoice\n--\nAda"


def test_a_file_that_is_attached_to_either_form_of_the_body_is_read_once(surya):
    plain, rich, mail = message(a_txt=b"One", b_txt=b"Two"), message(body="Rich", b_txt=b"Two"), message()
    mail.clear_content()
    mail.make_alternative()
    mail.set_payload([plain, rich])
    assert [page["attachment"] for page in surya.pages(mail.as_bytes())] == [None, "b.txt", "a.txt"]


def test_the_pieces_of_a_body_around_an_attachment_do_not_run_together(surya):
    mail = message()
    mail.set_content("<body>Room 12</body>", subtype="html")
    mail.add_attachment("<body>500 guests</body>", subtype="html", disposition="inline")
    assert surya.pages(mail.as_bytes())[0]["markdown"].endswith("Room 12\n\n500 guests")


def test_a_mail_that_is_cut_short_says_so(surya, script):
    assert "cut short" in surya.pages(eml(a_txt=b"words " * 100)[:-200])[0]["warnings"][0]


def test_the_limits_count_the_attachments_together(surya, monkeypatch):
    monkeypatch.setattr(limits, "MAX_XML_MB", 1)
    book = edited(saved(workbook(["Hello"])), "xl/worksheets/sheet1.xml", lambda xml: xml + b" " * 600_000)
    first, second = surya.pages(eml(a_xlsx=book, b_xlsx=book))
    assert (second["attachment"], "“b.xlsx”" in first["warnings"][0]) == ("a.xlsx", True)
    monkeypatch.setattr(unpacking, "MAX_ATTACHMENTS", 1)
    assert surya.post(eml(a_txt=b"a", b_txt=b"b")).status_code == 413


def test_a_job_shows_the_pages_that_are_drawn_and_an_attachment_s_table_is_joined(surya, script):
    job = surya.submit(eml(a_pdf=grey_pdf(10), b_csv=b"Item,Price\n" + b"Pears,12\n" * 150))
    assert surya.result(job, format="markdown").text.count("| Item | Price |") == 1
    assert [surya.http.get(f"{job}/pages/{number}/image").status_code for number in (1, 2, 3)] == [422, 200, 422]


@pytest.mark.ray
def test_a_mail_is_read_on_ray(surya, script):
    lines = surya.post(
        msg(a_pdf=grey_pdf(10), b_docx=picture_document()), format="ndjson", pages="2-"
    ).text.splitlines()
    assert [json.loads(line)["markdown"] for line in lines] == ["grey 10", "Hello\n\ngrey 30"]
