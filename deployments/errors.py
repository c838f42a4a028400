STATUSES = {
    "empty_file": 400,
    "bad_request": 400,
    "url_not_allowed": 400,
    "download_failed": 400,
    "invalid_api_key": 401,
    "listing_needs_key": 403,
    "model_not_found": 404,
    "not_found": 404,
    "request_timeout": 408,
    "not_ready": 409,
    "job_failed": 409,
    "newer_format": 409,
    "document_too_long": 413,
    "file_too_large": 413,
    "image_too_large": 413,
    "too_many_pages": 413,
    "unknown_format": 415,
    "needs_libreoffice": 415,
    "damaged_file": 422,
    "locked_file": 422,
    "password_required": 422,
    "wrong_password": 422,
    "invalid_request": 422,
    "idempotency_key_reused": 422,
    "no_extractor": 422,
    "pages_out_of_range": 422,
    "unsupported_option": 422,
    "too_many_requests": 429,
    "engine_failed": 500,
    "extractor_failed": 502,
    "extractor_unavailable": 503,
    "unavailable": 503,
    "storage_full": 507,
}


class Refusal(Exception):
    """A request that cannot be served as it is. The message tells its sender why."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.status = STATUSES[code]

    def __str__(self) -> str:
        return self.message
