from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from domain.notifications import deliveries
from domain.notifications.channels import Channel, ChannelKind
from domain.notifications.deliveries import Delivery, DeliveryDropped, UndeliveredError
from domain.notifications.notices import Notice

NOW = datetime(2027, 1, 1, tzinfo=UTC)
CHANNEL = Channel("1", "ops", ChannelKind.WEBHOOK, "Signed webhook", ("task.done",), None, 0)
DELIVERY = Delivery("ops", "1", Notice("task.done", NOW))


def after(delivery, error, now=NOW):
    (event,) = deliveries.tried(delivery, {"ops": CHANNEL}, error, now)
    return deliveries.evolve(delivery, event, now)


def test_a_delivery_is_tried_ten_times_over_more_than_a_day_and_then_given_up():
    delivery, now = DELIVERY, NOW
    while not delivery.settled:
        delivery = after(delivery, UndeliveredError("No."), now)
        now = delivery.retry_at or now
    assert delivery.failures == 10 and now - NOW > timedelta(days=1)


def test_a_server_can_ask_for_a_longer_wait_or_for_no_more_tries():
    assert after(DELIVERY, UndeliveredError("Later.", wait_seconds=90)).retry_at == NOW + timedelta(seconds=90)
    assert after(DELIVERY, UndeliveredError("Gone.", final=True)).settled


def test_a_new_channel_of_the_same_name_does_not_inherit_a_delivery():
    assert deliveries.tried(DELIVERY, {"ops": replace(CHANNEL, id="2")}, None, NOW) == [DeliveryDropped("ops")]


@given(st.lists(st.sampled_from(["@", "<", "!", "here", "&1", "…", " ", "\n", "\0", "\u200b", "é"])).map("".join))
def test_no_text_can_form_a_mention(text):
    sent = Notice("task.done", NOW, title=text).fit_to_send(str).title
    assert not set("@<") & set(sent.replace("@\u200b", "").replace("<\u200b", ""))
