"""Says why a request to a store failed. It never quotes the library's text, which may hold a key or a signed URL."""

from __future__ import annotations

import re

from tfacts.support.diagnostics import InputError
from tfacts.support.limits import STORE_WAIT

_LOG_IN = {
    "s3": "set AWS_PROFILE or AWS_ACCESS_KEY_ID, or for a public bucket FSSPEC_S3_ANON=true",
    "gs": "run 'gcloud auth application-default login', or set GOOGLE_APPLICATION_CREDENTIALS",
}


class NoConnection(Exception):
    """gcsfs does not know this error, and so does not try again."""


def explain_failure(place: object, scheme: str, error: Exception) -> InputError:
    return InputError(place, f"cannot read: {_cause(scheme, error)}")


def _cause(scheme: str, error: Exception) -> str:
    """The classes go by their names, since either library may be absent."""
    kinds = " ".join(each.__name__ for each in type(error).__mro__)
    code = _code(error)
    detail = f"({code or type(error).__name__})"
    if re.search("Credential|Token|Profile|GoogleAuth|SSO", kinds):
        return f"there are no valid credentials {detail}; {_LOG_IN[scheme]}"
    if code == "InvalidObjectState":
        return f"the object is archived {detail}; restore it first"
    if isinstance(error, PermissionError) or code in ("401", "403"):
        return f"access is denied {detail}; it takes the rights to list and to read. To log in, {_LOG_IN[scheme]}"
    if isinstance(error, FileNotFoundError):
        return "there is no such bucket"
    if "FSTimeoutError" in kinds:
        return f"the store gave no full answer in {STORE_WAIT.value()} s; to wait longer, set {STORE_WAIT.variable}"
    if re.search("Connect|Timeout|Payload|Incomplete|HTTPClient|Streaming", kinds):
        return f"the store cannot be reached, or the connection was cut {detail}"
    return f"the request to the store failed {detail}"


def _code(error: Exception) -> str:
    """The HTTP status, or S3's word for the error."""
    if str(error).startswith("Forbidden"):  # gcsfs has no other mark for it.
        return "403"
    response = getattr(error.__cause__, "response", None)
    code = response.get("Error", {}).get("Code") if isinstance(response, dict) else getattr(error, "code", "")
    return str(code) if code and re.fullmatch(r"[A-Za-z]{1,40}|[0-9]{3}", str(code)) else ""
