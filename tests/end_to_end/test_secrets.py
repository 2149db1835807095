import stat

import pytest

from tests.support.exports import TOKEN, download, events, set_secret, sql
from tests.support.service import Refusal

VALUE = "correct-horse-battery"


def test_a_secret_is_write_only_and_stays_out_of_the_log(service, workspace):
    service.cli("secret", "set", "JIRA_TOKEN", "-w", workspace.name, stdin=f"\ufeff{VALUE}\r\n")

    assert VALUE not in service.cli("secret", "set", "JIRA_TOKEN", VALUE, code=2)
    listed = service.json("secret", "list", "-w", workspace.name)
    assert ("JIRA_TOKEN", workspace.name) in [(secret["name"], secret["workspace"]) for secret in listed]
    assert "JIRA_TOKEN" not in service.cli("secret", "list")
    ((ciphertext,),) = sql(service, "SELECT ciphertext FROM secrets WHERE workspace = %s", workspace.name)
    assert VALUE.encode() not in ciphertext
    assert stat.S_IMODE((service.data_dir / "secret.key").stat().st_mode) == 0o600
    task = workspace.task(prompt=f"Sign in with <{VALUE}> or <{service.token}>", draft=True)
    task.send("cancelTask")
    assert b"Sign in with <[REDACTED:stored-secret]> or <[REDACTED:stored-secret]>" in download(task)["README.md"]

    service.cli("secret", "clear", "JIRA_TOKEN", "-w", workspace.name)

    assert sql(service, "SELECT name FROM secrets WHERE workspace = %s", workspace.name) == []
    for topic in ("secret.set", "secret.cleared"):
        (event,) = events(service, topic, workspace=workspace.name)
        assert event["data"] == {"name": "JIRA_TOKEN", "workspace": workspace.name}
    assert "There is no Secret" in service.cli("secret", "clear", "JIRA_TOKEN", "-w", workspace.name, code=1)


@pytest.mark.parametrize(
    ("name", "value", "workspace", "said"),
    [
        ("A B", VALUE, None, "cannot be a Secret's name"),
        ("NAME", " \n", None, "not 0"),
        ("NAME", "x" * 10_001, None, "not 10,001"),
        ("NAME", "a\0bcd", None, "must be text"),
        ("NAME", VALUE, "nowhere", "no Workspace 'nowhere'"),
    ],
    ids=["name", "empty", "long", "nul", "workspace"],
)
def test_a_secret_that_cannot_be_kept_is_refused(service, name, value, workspace, said):
    with pytest.raises(Refusal, match=said):
        set_secret(service, name, value, workspace)


def test_a_lost_key_is_explained_and_never_silently_replaced(own_service, repo):
    service, key = own_service, own_service.data_dir / "secret.key"
    task = service.workspace(repo).task(draft=True)
    task.send("cancelTask")
    set_secret(service, "FIRST", VALUE)
    key.unlink()

    with pytest.raises(Refusal, match="secret.key is missing. Restore"):
        set_secret(service, "SECOND", VALUE)
    assert "secret.key is missing" in service.http.get(f"/tasks/{task.id}/export").text and not key.exists()
    key.write_text("A" * 43 + "=")
    with pytest.raises(Refusal, match="is not the key"):
        set_secret(service, "SECOND", VALUE)

    key.unlink()
    service.cli("secret", "clear", "FIRST")
    assert set_secret(service, "SECOND", VALUE) == [{"name": "SECOND", "workspace": None}]
    assert download(task)


def test_a_key_in_the_services_environment_reaches_no_export_and_no_event_through_a_tool(new_service, repo):
    key = "AIza" + "Sy7Kq2Wm9Vb4Nt7Cr1Yl6Hd3Fj5Gs0Ae4Up"
    service = new_service(env={"GEMINI_API_KEY": key}).start().with_scripted_agent()
    task = service.workspace(repo).task(f"say('I have {key}'); tool('escalate_task', reason='{key} is refused')")

    assert task.ends("ESCALATED")["waitingOn"].count("[REDACTED:stored-secret] is refused") == 1
    assert key not in str(events(service, "task.escalated"))
    task.send("cancelTask")
    exported = b"".join(download(task).values())
    assert b"I have [REDACTED:stored-secret]" in exported and key.encode() not in exported


def test_an_agents_last_words_and_a_critics_summary_bring_no_secret_into_the_log(service, workspace):
    token = f"{TOKEN[:9]!r} + {TOKEN[9:]!r}"
    workspace.critic(f"say(json.dumps(dict(verdict='pass', summary='It uses ' + {token})))")
    task = workspace.task(f"commit('a', 'a'); say({token} + ' is the key' + '.' * 355)")
    task.ends()
    assert task.told("It uses [REDACTED:github-token]")
    assert TOKEN[-20:] not in service.cli("--json", "events", "--task", task.id)
    assert TOKEN[-20:].encode() not in b"".join(download(task).values())
