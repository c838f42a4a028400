"""A PDF with a digital signature, from a certificate that is made for it."""

import re
from datetime import UTC, datetime, timedelta

import pymupdf
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs7

ROOM = "AB" * 2000


def signed(data, **saving):
    with pymupdf.open(stream=data) as pdf:
        pdf.update_object(
            value := pdf.get_new_xref(),
            "<</Type/Sig /Filter/Adobe.PPKLite /SubFilter/adbe.pkcs7.detached"
            f"/ByteRange[0 1000000000 1000000000 1000000000] /Contents<{ROOM}>>>",
        )
        pdf.update_object(
            field := pdf.get_new_xref(),
            f"<</Type/Annot /Subtype/Widget /FT/Sig /T(Clerk) /V {value} 0 R /Rect[0 0 0 0] /F 132>>",
        )
        pdf.xref_set_key(pdf[0].xref, "Annots", f"[{field} 0 R]")
        pdf.xref_set_key(pdf.pdf_catalog(), "AcroForm", f"<</Fields[{field} 0 R] /SigFlags 3>>")
        file = bytearray(pdf.tobytes(**saving))
    found = re.search(rb"/ByteRange ?(\[[\d ]+\])\s*/Contents ?(<\w+>)", file)
    (start, end), ranges = found.span(2), slice(*found.span(1))
    file[ranges] = f"[0 {start} {end} {len(file) - end}]".ljust(ranges.stop - ranges.start).encode()
    file[start:end] = f"<{signature(bytes(file[:start] + file[end:])).hex():0<{end - start - 2}}>".encode()
    return bytes(file)


def signature(content):
    key, name, now = rsa.generate_private_key(65537, 2048), x509.Name.from_rfc4514_string("CN=Clerk"), datetime.now(UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    builder = pkcs7.PKCS7SignatureBuilder(content).add_signer(
        certificate.sign(key, hashes.SHA256()), key, hashes.SHA256()
    )
    return builder.sign(serialization.Encoding.DER, [pkcs7.PKCS7Options.DetachedSignature, pkcs7.PKCS7Options.Binary])
