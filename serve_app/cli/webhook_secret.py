"""`sunray webhook-secret`."""

import sys
from typing import Annotated

import typer
from pydantic import TypeAdapter, ValidationError

from deployments.errors import Refusal
from deployments.settings import KeyName
from serve_app.jobs import webhook_secrets


def webhook_secret(key: Annotated[str, typer.Argument(help="Its name, as under `keys` in the config.")]) -> None:
    """Print the secret that signs a key's webhooks. Run this with the service's SUNRAY_WEBHOOK_SECRET set."""
    try:
        typer.echo(webhook_secrets.webhook_secret(TypeAdapter(KeyName).validate_python(key)))
    except ValidationError:
        raise typer.BadParameter("A key's name has lower-case letters, digits and underscores.") from None
    except Refusal as refusal:
        sys.exit(refusal.message)
