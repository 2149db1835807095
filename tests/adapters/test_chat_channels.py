"""Apprise's real Slack and Discord code, with each service's address swapped for a server on loopback."""

import json
from datetime import UTC, datetime

import pytest

from adapters.channels import apprise, kind_of
from domain.notifications.channels import ChannelKind
from domain.notifications.notices import Notice
from tests.support.receiver import Receiver


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://hooks.slack.com/services/T0000000A/B0000000B/" + "x" * 24, "webhook_url"),
        ("https://discord.com/api/webhooks/123456789012345678/" + "y" * 64, "notify_url"),
    ],
)
def test_a_pasted_chat_url_gets_that_services_format_and_mentions_nobody(url, address, monkeypatch):
    receiver, service = Receiver(), type(apprise._service(url))
    monkeypatch.setattr(service, address, receiver.url)
    monkeypatch.setenv("https_proxy", receiver.url)  # Should the swap miss, nothing leaves this machine.
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    text = "@everyone @here <!channel> <@U123> <@&456>"
    notice = Notice("task.escalated", datetime.now(UTC), "shop", 7, text, text).fit_to_send(str)
    try:
        apprise._notify(url, notice.headline, notice.reason, apprise.NotifyType.WARNING)
    finally:
        receiver.close()

    assert kind_of(url) is ChannelKind.APPRISE
    sent = json.dumps(receiver.posts[0].json, ensure_ascii=False)
    assert "Task 7 needs you in shop" in sent and "everyone" in sent
    assert not [mention for mention in text.split() if mention in sent]
