import base64

from docling_core.types.doc import DoclingDocument


def convert(service, data, name="report.pdf", route="/v1/convert/file", headers=None, **options):
    return service.http.post(route, files={"files": (name, data)}, data=options, headers=headers)


def source(data, name="report.pdf"):
    return {"kind": "file", "filename": name, "base64_string": base64.b64encode(data).decode()}


def loaded(response):
    return DoclingDocument.model_validate(response.raise_for_status().json()["document"]["json_content"])
