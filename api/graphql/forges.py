"""GraphQL for forges."""

import strawberry


@strawberry.type
class Query:
    pass
