from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.acp.connection import RpcError
from adapters.acp.faults import QuotaError, from_error, from_last_words
from adapters.acp.reset_time import reset_time
from domain.errors import NeedsOperatorError, UnavailableError, WorkFailedError

NOW = datetime(2027, 1, 2, 12, 0, tzinfo=timezone(timedelta(hours=1)))


@pytest.mark.parametrize(
    ("text", "data", "expected"),
    [
        ("", {"resetsAt": "2027-01-02T14:00:00.000Z"}, "2027-01-02 14:00"),
        ("", {"resetAt": "2027-01-02T14:00:00+02:00"}, "2027-01-02 12:00"),
        ("", {"resetAt": 1798898400}, "2027-01-02 14:00"),
        ("", {"resetAt": 1798898400.0}, "2027-01-02 14:00"),
        ("", {"resetsAt": "1798898400000"}, "2027-01-02 14:00"),
        ("try again in 1 hour", {"resetAt": "soon"}, "2027-01-02 12:00"),
        ("Claude AI usage limit reached|1798898400", None, "2027-01-02 14:00"),
        ("Usage limit reached. Resets at 2027-01-02 14:00 UTC.", None, "2027-01-02 14:00"),
        ("You've hit your limit · resets 3pm (America/Los_Angeles)", None, "2027-01-02 23:00"),
        ("5-hour limit reached ∙ resets 12am", None, "2027-01-02 23:00"),
        ("Your limit will reset at 9:30am (UTC).", None, "2027-01-03 09:30"),
        ("Weekly limit reached · resets Jan 5 at 10am (Europe/London)", None, "2027-01-05 10:00"),
        ("You've hit your usage limit. Try again at Jan 6th, 2027 3:15 PM.", None, "2027-01-06 14:15"),
        ("You've hit your usage limit. Try again in 4 days 2 hours 5 minutes.", None, "2027-01-06 13:05"),
        ("Your quota will reset after 2h3m60s.", None, "2027-01-02 13:04"),
        ("Quota exceeded", {"resetAt": 1e30}, None),
        ("resets 25:61", None, None),
        ("resets 3pm (Middle/Earth)", None, None),
    ],
)
def test_the_reset_time_is_read_from_the_data_or_the_text(text, data, expected):
    assert reset_time(text, data, NOW) == (expected and datetime.fromisoformat(expected).replace(tzinfo=UTC))


@given(st.lists(st.sampled_from(["resets ", "at ", "in ", "Feb ", "30 ", "9", ":", "pm ", "(a/b)", "|", "d ", "."])))
def test_no_text_breaks_the_reading_of_a_reset_time(pieces):
    found = reset_time("".join(pieces), {"resetAt": pieces}, NOW)
    assert found is None or abs(found - NOW) < timedelta(days=400)


@pytest.mark.parametrize(
    "text",
    [
        "Claude AI usage limit reached|1798898400",
        "Usage limit reached, resets 3pm",
        "You've hit your usage limit. Try again later.",
        "You’ve hit your session limit · resets 3pm",
        "5-hour limit reached ∙ resets 3pm",
        "You have exhausted your daily quota on this model.",
        "Error: Quota exceeded for this month",
    ],
)
def test_a_usage_limit_is_known_as_an_error_and_as_a_last_message(text):
    assert isinstance(from_last_words(text), QuotaError)
    assert isinstance(
        from_error(RpcError({"code": -32603, "message": "Internal error", "data": text}), None), QuotaError
    )


@pytest.mark.parametrize("text", ["Error: no CA bundle", "API Error: 500 oops", "Fatal: Disk quota exceeded"])
def test_an_error_that_comes_as_a_last_message_fails_the_work(text):
    fault = from_last_words(text)
    assert type(fault) is WorkFailedError
    assert text in str(fault)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Fixed. It used to print Error: no such file.",
        "Error handling is in place.",
        "Usage limit reached errors are now retried.",
        "Added the 'usage limit reached' banner.",
        "Fixed the usage limit reached.",
        "Quota exceeded responses now give 429.",
        "Error: was the prefix of each message. " + "I changed them all. " * 100,
    ],
)
def test_an_answer_about_errors_or_limits_is_an_answer(text):
    assert from_last_words(text) is None


@pytest.mark.parametrize(
    ("code", "message", "data", "meaning"),
    [
        (-32003, "No more", None, QuotaError),
        (-32603, "Internal error: API Error: 500 Oops", {"errorKind": "server_error"}, UnavailableError),
        (-32603, "Internal error: Credit balance is too low", {"errorKind": "billing_error"}, NeedsOperatorError),
        (-32603, "Internal error: API Error: 400 Bad thing", {"errorKind": "unknown"}, WorkFailedError),
        (-32603, "unexpected status 503 Service Unavailable", None, UnavailableError),
        (429, "Rate limit exceeded. Try again later.", None, UnavailableError),
        (401, "invalid key", None, NeedsOperatorError),
        ([], "Anything", {"errorKind": {}}, WorkFailedError),
    ],
)
def test_only_a_fault_of_the_work_spends_an_attempt(code, message, data, meaning):
    assert type(from_error(RpcError({"code": code, "message": message, "data": data}), None)) is meaning
