"""GraphQL, the event stream and authentication."""
