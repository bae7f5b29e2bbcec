"""Bad input answers 400 with `{field: [problem, ...]}`. Every other failure has a `detail`."""

from typing import Any

from django.core import exceptions as django
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error
from rest_framework.views import exception_handler

from dashboard.control.config import EditConflict
from runguard.config import ConfigError


class Conflict(APIException):
    status_code = 409


def answer(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ConfigError):
        error = ValidationError({error.field: [error.problem]})
    elif isinstance(error, EditConflict):
        error = Conflict(str(error))
    elif isinstance(error, django.ValidationError):
        error = ValidationError(as_serializer_error(error))
    return exception_handler(error, context)
