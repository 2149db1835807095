import json
from secrets import token_hex

import pytest
from standardwebhooks import Webhook

from tests.support.callers import new_key, whole_log
from tests.support.receiver import Receiver
from tests.support.repo import Repo
from tests.support.service import Refusal
from tests.support.waiting import eventually

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def receiver():
    made = Receiver()
    yield made
    made.close()


def add_channel(service, url, **more):
    query = "mutation($c: ChannelInput!) { addChannel(input: $c) { channel { name } signingSecret } }"
    added = service.ask(query, c={"name": f"channel-{token_hex(4)}", "url": url, **more})
    return added["channel"]["name"], added["signingSecret"]


@pytest.fixture
def channel(service, workspace):
    """Adds channels for this test's Workspace alone, and leaves none behind."""
    yield lambda url, **more: add_channel(service, url, workspace=workspace.name, **more)
    for left in service.ask("{ channels { name workspace } }"):
        if left["workspace"] == workspace.name:
            service.ask("mutation($n: String!) { removeChannel(name: $n) { name } }", n=left["name"])


def health(service, name):
    return next(c for c in service.ask("{ channels { name failure lastDeliveredAt } }") if c["name"] == name)


def try_channel(service, name):
    return service.ask("mutation($n: String!) { testChannel(name: $n) { error } }", n=name)["error"]


def inbox(service, workspace):
    query = "query($w: String) { inbox(workspace: $w) { nodes { kind taskId channel } } }"
    return [(item["kind"], item["taskId"] or item["channel"]) for item in service.ask(query, w=workspace.name)["nodes"]]


def test_by_default_a_webhook_hears_of_an_escalation_signed_and_of_nothing_past_or_elsewhere(
    service, workspace, channel, receiver, tmp_path
):
    workspace.task().ends("ESCALATED")
    _, secret = channel(f"{receiver.url}/hook")
    service.workspace(Repo.create(tmp_path / "other repo")).task().ends("ESCALATED")
    workspace.task("commit('a.txt', 'a')").ends()
    task = workspace.task("say('I could not.')", title="Größe ändern")

    (post,) = receiver.got()
    told = Webhook(secret).verify(post.body, post.headers)
    assert (told["type"], told["data"]["taskId"], told["data"]["title"]) == ("task.escalated", task.id, "Größe ändern")
    assert "I could not." in told["data"]["reason"]
    assert told["data"]["url"] == f"{service.url}/tasks/{task.id}"


def test_the_queue_is_idle_once_when_the_last_task_has_stopped(service, workspace, channel, receiver, gate):
    name, _ = channel(receiver.url, events=["all"])
    first = workspace.task(f"{gate}\ncommit('a.txt', 'a')")
    second = workspace.task("commit('b.txt', 'b')", blockers=[first.id])
    gate.open()
    second.ends()

    receiver.got(7)
    assert try_channel(service, name) is None
    assert sorted((post.json["type"], post.json["data"]["taskId"] or 0) for post in receiver.posts) == [
        ("channel.test", 0),
        ("queue.idle", 0),
        *((kind, task.id) for kind in ("run.started", "task.created", "task.done") for task in (first, second)),
    ]
    assert len({post.headers["webhook-id"] for post in receiver.posts}) == 8


def test_a_delivery_is_retried_under_one_id_across_a_crash_and_its_failure_shows_until_it_arrives(
    own_service, repo, receiver
):
    workspace, receiver.status = own_service.workspace(repo), 503
    name, secret = add_channel(own_service, receiver.url, events=["task.created"])
    workspace.task(draft=True)
    eventually(lambda: health(own_service, name)["failure"] == "The server answered 503.")
    assert inbox(own_service, workspace) == [("CHANNEL_FAILING", name)]

    own_service.stop("kill")
    refused, receiver.status = len(receiver.posts), 200
    own_service.start()

    eventually(lambda: health(own_service, name)["lastDeliveredAt"])
    assert len(receiver.posts) == refused + 1
    assert len({post.headers["webhook-id"] for post in receiver.posts}) == 1
    assert all(Webhook(secret).verify(post.body, post.headers) for post in receiver.posts)
    assert inbox(own_service, workspace) == [] and health(own_service, name)["failure"] is None


@pytest.mark.parametrize("scheme", ["http", "json"])
def test_no_redirect_is_followed_and_a_failure_never_quotes_the_url(service, channel, receiver, scheme):
    name, secret = channel(f"{scheme}://{receiver.address}/hush-hush?redirect=yes")
    receiver.status, receiver.headers = 307, {"Location": "/elsewhere"}

    errors = [try_channel(service, name)]
    receiver.close()
    errors.append(try_channel(service, name))

    assert "answered 307" in errors[0] and "could not be reached" in errors[1]
    assert [post.path.partition("?")[0] for post in receiver.posts] == ["/hush-hush"]
    seen = "".join([*errors, whole_log(service), service.log.read_text(), service.cli("--json", "channel", "list")])
    assert "hush-hush" not in seen and receiver.address not in seen and (secret or "whsec_") not in seen


def test_no_notification_or_server_log_holds_a_token_or_a_mention(service, workspace, channel, receiver):
    hook = f"{receiver.url}/private-{token_hex(8)}"
    channel(hook, events=["all"])
    channel(f"json://{receiver.address}/apprise", events=["all"])
    workspace.set("attempts.max", 1)
    key = new_key(service)["secret"]
    split = f"say('@everyone <!channel> {hook} {service.token} {key} line\\\\n{TOKEN[:12]}'); say('{TOKEN[12:]}')"
    quiet = workspace.task(split, title=f"<@U123> needs {TOKEN}")
    quiet.ends("ESCALATED")
    receiver.got(8)
    workspace.check(f"echo {TOKEN}; exit 1")
    workspace.task("commit('a.txt', 'a')", title="word " * 20 + TOKEN).ends("ESCALATED")

    sent = json.dumps([post.json for post in receiver.got(16)], ensure_ascii=False)
    assert "[REDACTED:github-token]" in sent and "everyone" in sent
    for forbidden in (TOKEN[:10], TOKEN[-10:], hook, service.token, key, "@everyone", "<!channel>", "<@U123>"):
        assert forbidden not in sent
    assert TOKEN[:10] not in service.log.read_text()


def test_a_channel_is_added_tested_and_removed_from_the_command_line(service, workspace, channel, receiver):
    options = ("--events", "task.done, queue.idle", "-w", workspace.name)
    added = service.json("channel", "add", "ops", "-", *options, stdin=f"{receiver.url}/ops\r\n")
    assert (added["kind"], added["events"]) == ("WEBHOOK", ["task.done", "queue.idle"])

    receiver.status = 500
    assert "answered 500" in service.cli("channel", "test", "ops", code=1)
    assert "harmonic channel test ops" in service.cli("inbox")
    receiver.status = 200
    service.cli("channel", "test", "ops")
    assert "working" in service.cli("channel", "list")
    assert Webhook(added["signingSecret"]).verify(receiver.posts[1].body, receiver.posts[1].headers)

    service.cli("channel", "remove", "ops")
    assert "no channel 'ops'" in service.cli("channel", "test", "ops", code=1)


@pytest.mark.parametrize(
    ("url", "more", "message"),
    [
        ("hush-hush", {}, "cannot be used"),
        ("http:///hush-hush", {}, "cannot be used"),
        ("http://127.0.0.1:99999/hush-hush", {}, "cannot be used"),
        ("nosuchservice://hush-hush", {}, "cannot be used"),
        ("discord://hush-hush", {}, "cannot be used"),
        (None, {"events": ["task.escalate"]}, "Did you mean 'task.escalated'"),
        (None, {"events": []}, "no events"),
        (None, {"workspace": "nowhere"}, "no Workspace"),
        (None, {"name": "two words"}, "cannot be a name"),
    ],
)
def test_a_channel_that_could_not_work_is_refused_without_repeating_its_url(service, receiver, url, more, message):
    with pytest.raises(Refusal, match=message) as refused:
        add_channel(service, url or receiver.url, **more)
    assert "hush-hush" not in str(refused.value) + service.log.read_text()


def test_the_inbox_holds_what_needs_a_person_until_it_no_longer_does(service, workspace, repo):
    stuck = workspace.task()
    stuck.ends("ESCALATED")
    (repo.path / "mine.txt").write_text("The operator's own.")
    held = workspace.task("commit('mine.txt', 'The agent wrote this.')")
    held.waits_for("mine.txt")
    assert inbox(service, workspace) == [("ESCALATED", stuck.id), ("MERGE_HELD", held.id)]
    assert service.ask(f'{{ inboxCount(workspace: "{workspace.name}") }}') == 2

    (repo.path / "mine.txt").unlink()
    held.ends()
    stuck.send("cancelTask")
    assert service.cli("inbox", "-w", workspace.name) == "Nothing needs you.\n"


def test_a_review_is_told_by_default_and_leaves_the_inbox_once_accepted(service, workspace, channel, receiver):
    channel(receiver.url)
    workspace.set("review.required", True)
    task = workspace.task("commit('a.txt', 'a')")
    task.ends("REVIEW")

    assert [post.json["type"] for post in receiver.got()] == ["task.review"]
    assert inbox(service, workspace) == [("REVIEW", task.id)]
    task.send("acceptTask")
    task.ends()
    assert inbox(service, workspace) == []


def test_a_failed_export_is_told_and_stays_in_the_inbox_until_it_arrives_or_is_given_up(
    service, workspace, channel, receiver, tmp_path
):
    channel(receiver.url)
    (obstacle := tmp_path / "exports").touch()
    workspace.set("export.directory.path", str(obstacle / "here"))
    workspace.set("export.directory.enabled", True)
    workspace.set("export.enabled", True)
    tasks = [workspace.task(f"commit('{name}', 'text')") for name in "ab"]

    assert {(post.json["type"], post.json["data"]["taskId"]) for post in receiver.got(2)} == {
        ("export.failed", task.id) for task in tasks
    }
    assert sorted(before := inbox(service, workspace)) == [("EXPORT_FAILED", task.id) for task in tasks]
    service.ask("mutation { rebuild }")
    assert inbox(service, workspace) == before

    obstacle.unlink()
    service.cli("exports", "again", tasks[0].id)
    eventually(lambda: inbox(service, workspace) == [("EXPORT_FAILED", tasks[1].id)])
    workspace.set("export.directory.enabled", False)
    assert inbox(service, workspace) == []


def test_an_agent_that_waits_for_permission_is_told_of_until_it_is_answered(
    service, workspace, channel, receiver, gate
):
    channel(receiver.url)
    workspace.set("permissions.unattended", {"execute": "ask"})
    task = workspace.task(f"""
        options = [{{'optionId': 'yes', 'kind': 'allow_once'}}]
        ask('session/request_permission', toolCall={{'toolCallId': '1', 'kind': 'execute'}}, options=options)
        {gate}
        commit('a.txt', 'a')
    """)

    assert [post.json["type"] for post in receiver.got()] == ["permission.asked"]
    assert inbox(service, workspace) == [("PERMISSION", task.id)]
    task.send("answerPermission", "allow: true")
    assert inbox(service, workspace) == []


def test_when_every_entrant_fails_only_their_best_of_n_task_needs_the_operator(service, workspace, channel, receiver):
    channel(receiver.url)
    task = workspace.task(bestOf=[{"harness": "scripted", "model": model} for model in ("one", "two")])
    task.ends("ESCALATED")

    assert [post.json["data"]["taskId"] for post in receiver.got()] == [task.id]
    assert inbox(service, workspace) == [("ESCALATED", task.id)]
