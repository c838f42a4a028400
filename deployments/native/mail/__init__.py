"""Mail, as `eml` and as Outlook's `msg`."""
