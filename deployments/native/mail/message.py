"""What both formats are read into."""

from dataclasses import dataclass, field

from deployments.markup.sanitize import element


@dataclass(frozen=True)
class Attachment:
    name: str | None
    media_type: str | None
    content: "bytes | Mail | None"  # None if the mail only links to it.


@dataclass
class Mail:
    subject: str
    headers: dict[str, str]  # Sender, recipients and date, each under the name that it is shown with.
    body: list[str] = field(default_factory=list)  # Pieces of HTML.
    attachments: list[Attachment] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)

    def html(self, attachment_names: list[str]) -> str:
        headers = self.headers | {"Attachments": ", ".join(attachment_names)}
        lines = [element("span", f"{name}: {value}") for name, value in headers.items() if value]
        return "<hr>".join([element("h1", self.subject), f"<p>{'<br>'.join(lines)}</p>", *self.body])
