"""botocore's errors as `ModelError`."""

import contextlib
from collections.abc import Iterator

import botocore.exceptions as aws_errors
import urllib3
from botocore.eventstream import ParserError

from src.core.model import ModelError
from src.providers.faults import ServiceError, lost


@contextlib.contextmanager
def translated(*, streaming: bool = False) -> Iterator[None]:
    try:
        yield
    except aws_errors.ClientError as error:
        told = error.response.get("Error", {})
        status = 0 if streaming else error.response["ResponseMetadata"]["HTTPStatusCode"]
        raise ServiceError(status, told.get("Code") or "", told.get("Message") or "") from error
    except (
        aws_errors.ConnectionError,
        aws_errors.HTTPClientError,
        urllib3.exceptions.HTTPError,
        ParserError,
    ) as error:
        raise lost(error, streaming=streaming) from error
    except (aws_errors.ParamValidationError, aws_errors.InvalidRegionError) as error:
        raise ModelError("bad_request", str(error), code=type(error).__name__) from error
    except aws_errors.BotoCoreError as error:  # the many ways of having no credentials
        raise ModelError("auth", str(error), code=type(error).__name__) from error
