"""An S3 bucket as a Destination. All of this blocks, and so does importing it."""

import io
import ipaddress
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from secrets import token_hex
from typing import Any
from urllib.parse import urlsplit

import certifi
import urllib3
from minio import Minio
from minio.credentials import providers
from minio.error import InvalidResponseError, MinioException, S3Error

from domain.errors import NeedsOperatorError
from domain.exports import settings
from domain.exports.export import Bundle, numbered
from domain.setup.scope import Scope
from domain.text import one_line

_AWS = "https://s3.amazonaws.com"
_PART = 16 << 20
_KEYS = f"the Secrets {settings.S3_KEY_ID} and {settings.S3_SECRET_KEY}"
_FIXES = {
    "NoSuchBucket": f"Create the bucket, or correct {settings.S3_BUCKET.key}.",
    "InvalidAccessKeyId": f"Correct the Secret {settings.S3_KEY_ID}.",
    "SignatureDoesNotMatch": f"Correct the Secret {settings.S3_SECRET_KEY}.",
    "AccessDenied": "Allow these keys to put, get and delete objects there.",
    "AuthorizationHeaderMalformed": f"Check {settings.S3_REGION.key}.",
    "PermanentRedirect": f"Check {settings.S3_REGION.key}.",
}


class _Client(Minio):
    """minio 7.2 has no conditional write. This adds the condition to the request that makes an object
    appear: a plain PUT, or the POST that completes a multipart upload."""

    def _execute(self, method: str, *arguments: Any, **named: Any) -> Any:
        query = named.get("query_params") or {}
        if (method == "PUT" and not query) or (method == "POST" and "uploadId" in query):
            named["headers"] = {**(named.get("headers") or {}), "If-None-Match": "*"}
        return super()._execute(method, *arguments, **named)


class Bucket:
    def __init__(self, scope: Scope, key_id: str | None, secret_key: str | None) -> None:
        if not (bucket := scope[settings.S3_BUCKET]):
            raise NeedsOperatorError(f"The S3 Destination has no bucket. Set {settings.S3_BUCKET.key}.")
        self._bucket, self._prefix = bucket, scope[settings.S3_PREFIX]
        self._endpoint = scope[settings.S3_ENDPOINT] or _AWS
        url = urlsplit(self._endpoint)
        with self._explained():
            self._client = _Client(
                endpoint=url.netloc,
                secure=url.scheme == "https",
                region=scope[settings.S3_REGION],
                credentials=_provider(key_id, secret_key),
                http_client=_http(connect=5, read=30),
            )
        if scope[settings.S3_PATH_STYLE] or _has_no_subdomains(url.hostname or ""):
            self._client.disable_virtual_style_endpoint()  # type: ignore[no-untyped-call]
        else:
            self._client.enable_virtual_style_endpoint()  # type: ignore[no-untyped-call]

    def put(self, folder: str, source: Path, bundle: Bundle) -> str:
        """Where the file now is. If it is there already, from before a crash, that is where."""
        with self._explained():
            keys = (self._key(folder, numbered(bundle.name, number)) for number in count())
            return f"s3://{self._bucket}/{next(key for key in keys if self._claim(key, source, bundle))}"

    def probe(self, folder: str) -> str:
        key = self._key(folder, f".harmonic-probe-{token_hex(8)}")
        with self._explained():
            self._client.put_object(bucket_name=self._bucket, object_name=key, data=io.BytesIO(b"probe\n"), length=6)
            self._client.remove_object(bucket_name=self._bucket, object_name=key)
        return f"s3://{self._bucket}/{self._key(folder)}"

    def _key(self, *names: str) -> str:
        return "/".join(filter(None, (*self._prefix.split("/"), *names)))

    def _claim(self, key: str, source: Path, bundle: Bundle) -> bool:
        """Whether `key` now has the file. Looking first also protects a store that ignores the condition."""
        if (digest := self._digest_at(key)) is not None:
            return digest == bundle.sha256
        try:
            self._client.fput_object(
                bucket_name=self._bucket,
                object_name=key,
                file_path=str(source),
                content_type="application/gzip",
                metadata={"sha256": bundle.sha256},
                part_size=_PART,
                num_parallel_uploads=1,
            )
        except S3Error as error:
            if error.code != "PreconditionFailed":
                raise
            return self._digest_at(key) == bundle.sha256
        return True

    def _digest_at(self, key: str) -> str | None:
        """None where no object is to be seen. A HEAD has no body to say why, so the PUT is left to explain."""
        try:
            found = self._client.stat_object(bucket_name=self._bucket, object_name=key)
        except S3Error:
            return None
        return str((found.metadata or {}).get("x-amz-meta-sha256", ""))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        check = f"Check {settings.S3_ENDPOINT.key} and {settings.S3_PATH_STYLE.key}."
        try:
            yield
        except S3Error as error:
            said = one_line(f"{error.code}: {error.message}", 200).rstrip(".")
            fix = _FIXES.get(error.code or "", "Check the store.")
            raise NeedsOperatorError(f"The bucket {self._bucket} refused ({said}). {fix}") from None
        except (InvalidResponseError, SyntaxError):  # SyntaxError is what XML that does not parse raises.
            raise NeedsOperatorError(f"{self._endpoint} does not answer as S3 does. {check}") from None
        except (urllib3.exceptions.HTTPError, MinioException, ValueError) as error:
            reason = getattr(error, "reason", None) or error
            cause = one_line(str(getattr(reason.__cause__, "strerror", None) or reason), 200)
            raise NeedsOperatorError(f"Cannot use {self._endpoint} ({cause}). {check}") from None


def _http(connect: float, read: float) -> urllib3.PoolManager:
    """The library's own waits five minutes, five times over."""
    return urllib3.PoolManager(
        timeout=urllib3.Timeout(connect=connect, read=read),
        retries=urllib3.Retry(total=1, redirect=False, status_forcelist=[500, 502, 503, 504]),
        ca_certs=os.environ.get("SSL_CERT_FILE") or certifi.where(),
    )


def _provider(key_id: str | None, secret_key: str | None) -> providers.Provider:
    if key_id and secret_key:
        return providers.StaticProvider(key_id, secret_key)
    if key_id or secret_key:
        raise NeedsOperatorError(f"Only one of {_KEYS} is set. Set both, or neither.")
    # With no keys the library would go anonymous, so AWS's usual order is spelt out.
    chain: list[providers.Provider] = [providers.EnvAWSProvider(), providers.AWSConfigProvider()]
    roles = (
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    )
    if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "true" or any(map(os.environ.get, roles)):
        chain.append(providers.IamAwsProvider(http_client=_http(connect=1, read=5)))
    provider = providers.ChainedProvider(chain)
    try:
        provider.retrieve()
    except (ValueError, urllib3.exceptions.HTTPError):
        raise NeedsOperatorError(f"This machine has no AWS credentials. Set {_KEYS}.") from None
    return provider


def _has_no_subdomains(host: str) -> bool:
    try:
        return host == "localhost" or bool(ipaddress.ip_address(host))
    except ValueError:
        return False
