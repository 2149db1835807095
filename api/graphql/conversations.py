"""GraphQL for Conversations."""

import strawberry


@strawberry.type
class Query:
    pass
