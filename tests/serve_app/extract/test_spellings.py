"""The ways in which a value may be printed, and the near misses that are not it."""

import pytest

from tests.answers import div
from tests.playback import grey_pdf
from tests.serve_app.extract.calls import cited, extract

FOUND = [
    (1256.7, "Summe 1.256,70 €", "1.256,70"),
    (1256.7, "Total $1,256.70.", "1,256.70"),
    (1256.7, "Total 1 256,70", "1 256,70"),
    (1256.7, "CHF 1’256.70", "1’256.70"),
    (123456.5, "₹1,23,456.50", "1,23,456.50"),
    (1256, "1.256 Stück", "1.256"),
    (12.5, "12,500 kg", "12,500"),
    (34.8, "TOTAL RM34.80", "34.80"),
    (9, "Preis 9,- €", "9"),
    (7, "No. 007", "007"),
    (0.5, "only .50 each", ".50"),
    (125, "المبلغ ١٢٥", "١٢٥"),
    (0.19, "VAT 19 %", "19 %"),
    (-9.0, "Refund -$9.00", "-$9.00"),
    (-9.0, "Rabatt 9,00-", "9,00-"),
    (-9.0, "Loss (9.00)", "9.00"),
    (9.0, "Tea - 9.00", "9.00"),
    ("1256.70", "1.256,70", "1.256,70"),
    ("2013-10-06", "am 6. Oktober 2013", "6. Oktober 2013"),
    ("2013-10-06", "on October 6th, 2013.", "October 6th, 2013"),
    ("2013-10-06", "06.10.2013-07.11.2013", "06.10.2013"),
    ("2013-11-07", "06.10.2013-07.11.2013", "07.11.2013"),
    ("2013-10-06", "10/6/13 12:30", "10/6/13"),
    ("2013-10-06", "06-OCT-13", "06-OCT-13"),
    ("2013-10-06", "6 de octubre de 2013", "6 de octubre de 2013"),
    ("2013-10-06", "6 октября 2013 г.", "6 октября 2013"),
    ("2013-10-06", "日付2013年10月6日", "2013年10月6日"),
    ("2013-10-06T00:00:00Z", "2013-10-06", "2013-10-06"),
    ("DE88200800000970375700", "IBAN DE88 2008 0000 0970 3757 00", "DE88 2008 0000 0970 3757 00"),
    ("Muster Kunde GmbH", "An MUSTER-KUNDE<br>GMBH", "MUSTER-KUNDE\nGMBH"),
    ("Hauptstraße 10, 81700 Ulm", "HAUPTSTRASSE 10</p><p>81700 ULM", "HAUPTSTRASSE 10\n81700 ULM"),
    ("Acme (UK) Ltd.", "By Acme (UK) Ltd. today", "Acme (UK) Ltd."),
    ("471113", "No.471113", "471113"),
    ("東京", "住所東京都", "東京"),
    ("€", "9 €", "€"),
]
NOT_FOUND = [
    (9.0, "19.00"),
    (9.0, "9.001"),
    (9.0, "-9.00"),
    (-9.0, "9.00"),
    (-9, "pages 1-9"),
    (900, "9.00"),
    (256.7, "1.256,70"),
    (256.7, "1 256,70"),
    (1256.73, "1.256,70"),
    (10, "06/10/2013 at 10:30"),
    ("9.00", "19.00 and 90.0 and 900"),
    ("RM 9.00", "RM 90.0"),
    ("12", "1 2"),
    ("1/12/2018", "11/2/2018"),
    ("INV-2024", "INV-2024-001"),
    ("71113", "471113"),
    ("Est", "Bestellung"),
    ("Müller", "Muller"),
    ("2013-06-10", "06.10.2013"),
    ("2013-10-06", "16. Oktober 2013"),
    ("2020-10-06", "6.10.2013"),
    ("2020-10-06", "October 6 20:15"),
    (True, "Paid"),
    ("", "Anything"),
    (",", "Ulm, Germany"),
]


@pytest.fixture
def citation(service, model, script):
    def of(value, printed):
        script.reset({60: div(f"<p>{printed}</p>")})
        model.play({"value": value})
        return cited(extract(service, grey_pdf(60)))["/value"]

    return of


@pytest.mark.parametrize(("value", "printed", "text"), FOUND)
def test_a_value_is_found_as_it_is_printed(citation, value, printed, text):
    found = citation(value, printed)
    assert (found["status"], found["text"], found["page"], found["block_id"]) == ("found", text, 1, "p1-b1")


@pytest.mark.parametrize(("value", "printed"), NOT_FOUND)
def test_a_near_miss_is_not_found(citation, value, printed):
    place = dict.fromkeys(["page", "block_id", "bbox", "text"])
    assert citation(value, printed) == {"path": "/value", "status": "not_found"} | place
