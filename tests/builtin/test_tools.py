import os

from tests.support.scripted_model import Answer, use


def test_files_are_read_searched_and_edited_with_their_bytes_kept(stage):
    (stage.cwd / "src").mkdir()
    (stage.cwd / "src/é.py").write_bytes(b"one\r\ntwo \xff\r\nthree\r\nend")
    (stage.cwd / "built.py").write_text("three")
    (stage.cwd / ".gitignore").write_text("built.py")
    stage.play(
        use("search", pattern="th?ree", glob="*.py"),
        use("search", pattern="", path="src"),
        use("read", path="src/é.py", offset="3", limit=1),
        use("edit", path="src/é.py", old="e", new="E"),
        use("edit", path="src/é.py", old="three\nend\n", new="3\n4\n"),
        use("raed", path="."),
        "Done",
    )
    found, listed, read, ambiguous, _, misnamed = stage.user.results
    assert (found, listed) == ("src/é.py:3:three\r\n", "src/é.py\n")
    assert read == "three\r\n[The file goes on. Read on with offset=4.]"
    assert "4 times" in ambiguous
    assert "Did you mean 'read'" in misnamed
    assert (stage.cwd / "src/é.py").read_bytes() == b"one\r\ntwo \xff\r\n3\r\n4"


def test_only_reading_inside_the_folder_needs_no_permission(stage):
    stage.user.allows = False
    (stage.cwd / "link").symlink_to(stage.home / "settings.json")
    calls = [("read", {"path": "."}), ("read", {"path": "link"}), ("write", {"path": "a", "content": ""})]
    stage.play(Answer(calls=[*calls, ("run", {"command": "touch b"})]), "Done")
    assert stage.user.asked == ["read", "edit", "execute"]
    assert os.listdir(stage.cwd) == ["link"]  # noqa: PTH208


def test_a_search_whose_glob_leads_outside_the_folder_is_asked_about(stage):
    stage.user.allows = False
    stage.play(Answer(calls=[("search", {"pattern": "", "glob": glob}) for glob in ("/*", ":/*", "../*", "*")]), "Done")
    assert stage.user.asked == ["search"] * 3


def test_leave_to_edit_reaches_nothing_outside_the_folder_and_nothing_of_gits(stage):
    (outside := stage.home / "profile").write_text("old")
    (stage.cwd / "link").symlink_to(outside)
    paths = [str(outside), os.path.relpath(outside, stage.cwd), "link", ".git/hooks/pre-commit", "inner/.GIT/config"]
    writes = [("write", {"path": path, "content": "new"}) for path in paths]
    stage.play(Answer(calls=[*writes, ("edit", {"path": "link", "old": "old", "new": "new"})]), "Done")
    assert ["Change only the files" in result for result in stage.user.results] == [True] * 6
    assert (outside.read_text(), list(stage.cwd.iterdir())) == ("old", [stage.cwd / "link"])


def test_a_command_is_bounded_in_output_and_time(stage):
    stage.play(use("run", command="seq 300000; exit 3"), use("run", command="echo so far; sleep 60", timeout=1), "Done")
    long, slow = stage.user.results
    assert (long[:4], long[-20:], "bytes are left out" in long) == ("1\n2\n", "300000\n\nExit code 3.", True)
    assert len(long) <= 20_000
    assert slow == "so far\n\nStopped after 1 s."


def test_the_key_reaches_no_command_no_prompt_and_no_transcript(stage, model):
    token = "ghp_" + "a1B2" * 9
    stage.env |= {"COPY": stage.key, "OPENAI_API_KEY": "dummy-openai", "HARMONIC_TOKEN": "dummy-token"}
    (stage.cwd / "notes").write_text(f"{stage.key} {token}")
    stage.play(use("run", command="env > env.txt"), use("read", path="notes"), "Done")
    assert "dummy-" not in (stage.cwd / "env.txt").read_text()
    assert f"[redacted] {token}" in model.heard()
    assert "[redacted] [redacted]" in stage.transcript
    assert model.keys[0] == f"Bearer {stage.key}"


def test_the_repository_instructions_thinking_switch_and_step_limit_apply(stage, model):
    (stage.cwd / "AGENTS.md").write_text("Indent with tabs.")
    stage.set(maxSteps=2)
    stage.profile(templateThinking=True)
    assert stage.play(*[use("read", path=".")] * 3) == "max_turn_requests"
    assert len(stage.user.results) == 2
    assert "Indent with tabs." in model.heard()
    assert model.requests[0]["chat_template_kwargs"] == {"enable_thinking": False}


def test_a_dialect_is_asked_for_once_and_remembered(stage, model):
    stage.profile(dialect=None)
    stage.set(toolCalling="dynamic")
    stage.play('<|tool_call>call:echo{text:<|"|>hello<|"|>}<tool_call|>', "One")
    stage.play("Two")
    assert (stage.stored("data/dialect.json"), len(model.requests)) == ({"tiny": "gemma"}, 3)
    assert (stage.user.said, "<|tool_call>call:tool_name" in model.heard()) == ("OneTwo", True)


def test_the_newest_fifty_transcripts_are_kept_or_none_if_they_are_off(stage):
    folder = stage.home / "data/sessions"
    stage.set(transcript=False)
    stage.play("Done")
    folder.mkdir(parents=True)
    for number in range(60):
        (folder / f"{number}.jsonl").touch()
        os.utime(folder / f"{number}.jsonl", (number, number))
    stage.set(transcript=True)
    stage.play("Done")
    assert {path.stem for path in folder.iterdir()} == {stage.session.id, *map(str, range(11, 60))}
