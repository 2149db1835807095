"""GraphQL for trackers."""

import strawberry


@strawberry.type
class Query:
    pass
