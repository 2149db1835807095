import time

import pytest

from adapters.hosted.client import Access, Client
from domain.errors import NeedsOperatorError, UnavailableError
from tests.support.wire import Wire, route

pytestmark = pytest.mark.anyio


class Numbers(Wire):
    items, delay = (1, 2), 0

    @route("GET", "/api/numbers")
    def numbers(self, request):
        time.sleep(self.delay)
        return self.page(request, self.items)


@pytest.fixture
def server():
    with Numbers() as made:
        yield made


@pytest.fixture
async def client(server):
    made = Client("Numbers", Access(f"{server.url}/api", "dummy-token"), fix="Replace it.")
    yield made
    await made.close()


async def test_a_page_that_appears_after_an_unchanged_full_one_is_read(server, client):
    assert await client.pages("numbers", int, {"per_page": 2}) == [1, 2]
    server.items = (1, 2, 3)
    assert await client.pages("numbers", int, {"per_page": 2}) == [1, 2, 3]


@pytest.mark.parametrize(("status", "header", "form"), [(200, "Link", '<{}>; rel="next"'), (302, "Location", "{}")])
async def test_the_token_goes_to_no_other_origin(server, client, status, header, form):
    with Numbers() as other:
        server.fail("", status, [1], {header: form.format(f"{other.url}/api/numbers")})
        with pytest.raises(NeedsOperatorError, match="token is not sent"):
            await client.pages("numbers", int)
        assert not other.requests


async def test_a_short_rate_limit_is_waited_out(server, client):
    server.fail("", 403, headers={"Retry-After": "0.2"}, times=1)
    began = time.monotonic()
    assert await client.get("numbers", list[int]) == [1, 2]
    assert time.monotonic() - began > 0.15


@pytest.mark.parametrize(
    ("status", "body", "error", "words"),
    [
        (403, {"message": "You have exceeded a secondary rate limit"}, UnavailableError, "rate limit"),
        (403, {"message": ["dummy-token\nmay not"]}, NeedsOperatorError, r"403: \[token\] may not"),
        (200, b"<html>Sign in</html>", UnavailableError, "did not answer as its API does"),
        (503, None, UnavailableError, "503"),
        (None, None, UnavailableError, "cannot be reached"),
    ],
)
async def test_a_failure_is_one_line_and_is_not_sent_again(server, client, status, body, error, words):
    server.fail("", status, body)
    with pytest.raises(error, match=words):
        await client.get("numbers", list[int])
    assert len(server.requests) == 1


async def test_a_slow_server_is_given_up_on(server):
    server.delay = 0.3
    client = Client("Numbers", Access(f"{server.url}/api", "dummy-token"), fix="", timeout=0.05)
    with pytest.raises(UnavailableError, match="did not answer in"):
        await client.get("numbers", list[int])
    await client.close()


async def test_the_cache_forgets_the_oldest_answer_when_it_is_full(server, client):
    server.items = ["x" * (12 << 20)]
    for name in "abcca":
        await client.get("numbers", list[str], {"name": name})
    assert [request.status for request in server.requests] == [200, 200, 200, 304, 200]
