import json

ANYTHING = {"type": "object"}


def extract(service, file, schema=ANYTHING, instructions="", **query):
    form = {"schema": schema if isinstance(schema, str) else json.dumps(schema), "instructions": instructions}
    return service.http.post("/v1/extract", files={"file": file}, data=form, params=query)


def cited(response):
    """The citations by their paths."""
    assert response.status_code == 200, response.text
    return {citation["path"]: citation for citation in response.json()["citations"]}


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def fields(**types):
    return {"type": "object", "properties": {name: {"type": type} for name, type in types.items()}}
