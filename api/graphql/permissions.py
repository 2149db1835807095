"""The schema as callers get it: one that asks before every mutation whether the caller may write."""

from collections.abc import Iterator
from copy import copy

from graphql import GraphQLError
from strawberry.extensions import SchemaExtension
from strawberry.types.graphql import OperationType

from api.graphql.schema import schema
from domain.errors import ForbiddenError


class _Permissions(SchemaExtension):
    """Every operation passes here before any resolver runs, whatever carried it."""

    def on_execute(self) -> Iterator[None]:
        if self.execution_context.operation_type is OperationType.MUTATION:
            try:
                self.execution_context.context.caller.require_write()
            except ForbiddenError as error:
                raise GraphQLError(str(error), original_error=error, extensions={"code": error.code}) from None
        yield


guarded = copy(schema)
guarded.extensions = (*schema.extensions, _Permissions)
