"""Each fault gets a clear message or a bounded retry, and the transcript stays whole."""

import pytest

from domain.errors import HarmonicError, NeedsOperatorError, UnavailableError
from tests.support.scripted_model import Answer, Status, closed_address, use

BUSY = Status(429, {"message": "Slow down"}, {"Retry-After": "0"})
both_types = pytest.mark.parametrize("kind", ["openai", "anthropic"])


def resumes(stage):
    stage.model.steps[:] = ["Back again"]
    assert stage.turns("Go on", resume=stage.session.id) == "end_turn"
    return stage.model.heard()


def test_a_server_that_is_down_is_named(stage, model):
    held, nowhere = closed_address()
    stage.profile(baseUrl=nowhere)
    with held, pytest.raises(UnavailableError, match=f"{nowhere} cannot be reached.*Tried 4 times"):
        stage.play()
    stage.profile(baseUrl=model.url)
    assert "Do the work" in resumes(stage)


def test_a_refused_key_is_not_tried_again_or_shown(stage, model):
    with pytest.raises(NeedsOperatorError, match=r"HTTP 401: Bad key \[redacted\]. Check the key"):
        stage.play(Status(401, {"message": f"Bad key {stage.key}"}))
    assert len(model.requests) == 1
    assert "Do the work" in resumes(stage)


def test_a_rate_limit_is_waited_out_within_bounds(stage, model):
    assert stage.play(BUSY, BUSY, "Done") == "end_turn"
    with pytest.raises(UnavailableError, match="HTTP 429: Slow down. Tried 4 times"):
        stage.play(*[BUSY] * 4)
    with pytest.raises(UnavailableError, match="a pause of 3600 s"):
        stage.play(Status(429, {"message": "Slow down"}, {"Retry-After": "3600"}))
    assert len(model.requests) == 8


@both_types
def test_nothing_of_a_stream_that_was_cut_is_run_or_kept(stage, kind):
    stage.profile(type=kind)
    stage.play(Answer("Half a thought", [("write", {"path": "a", "content": "a"})], cut=True), "Whole")
    assert "broke off" in stage.user.notices[-1]
    assert [message.text for message in stage.session.transcript.history] == ["Do the work", "Whole"]
    assert not list(stage.cwd.iterdir())


@pytest.mark.parametrize(
    ("dialect", "slip"),
    [
        ("native", Answer(calls=[("write", '{"path": ')])),
        ("call", "CALL write path=a b"),
        ("call", Answer("CALL write path=a content=hal", too_long=True)),
    ],
)
def test_a_malformed_call_is_sent_back_three_times_at_most(stage, model, dialect, slip):
    stage.profile(dialect=dialect)
    assert stage.play(slip, "Sorry") == "end_turn"
    assert "nothing ran" in model.heard()
    with pytest.raises(HarmonicError, match="4 unusable replies in a row"):
        stage.play(*[slip] * 4)
    assert not list(stage.cwd.iterdir())
    assert "Do the work" in resumes(stage)


def reading(stage, times):
    """A model that reads a long file so many times, and writes a summary whenever it is asked for one."""
    (stage.cwd / "long.txt").write_text("a line of text\n" * 2000)
    left = [use("read", path="long.txt")] * times

    def step(request):
        return (left.pop() if left else "Done") if "tools" in request else "SUMMARY"

    return [step] * 60


def test_a_long_history_is_compacted_before_it_overflows(stage, model):
    stage.set(contextTokens=6000, compaction={"model": "local"})
    assert stage.play(*reading(stage, 9)) == "end_turn"
    assert all(len(model.heard(n)) / 3 + sent["max_tokens"] < 6300 for n, sent in enumerate(model.requests))
    assert {key for key, sent in zip(model.keys, model.requests, strict=True) if "tools" not in sent} == {None}
    assert stage.transcript.count('"said"') == 20
    assert all(text in resumes(stage) for text in ("SUMMARY", "Do the work"))


def test_an_overflow_that_the_server_reports_is_compacted_too(stage, model):
    steps = reading(stage, 1)
    overflow = {"type": "exceed_context_size_error", "message": "Too long", "n_prompt_tokens": 8000, "n_ctx": 4096}
    assert stage.play(steps[0], Status(400, overflow), *steps) == "end_turn"
    assert "SUMMARY" in model.heard()


def test_a_request_that_cannot_fit_is_refused_whole_and_spoils_no_later_turn(stage, model):
    stage.set(contextTokens=4000)
    with pytest.raises(HarmonicError, match="window holds 4000. Nothing was cut"):
        stage.turns("word " * 9000)
    assert (model.requests, stage.transcript.count("word ")) == ([], 9000)
    assert "word word" not in resumes(stage)


def test_with_compaction_off_an_overflow_is_an_error(stage):
    stage.set(contextTokens=6000, compaction={"enabled": False})
    with pytest.raises(HarmonicError, match="window holds 6000"):
        stage.play(*reading(stage, 9))


def test_a_server_that_names_another_parameter_gets_it(stage, model):
    stage.env["HARNESS_TEST_KEY"] = "x"
    stage.play(Status(400, {"message": "Use 'max_completion_tokens' instead."}), "Done")
    assert model.requests[1]["max_completion_tokens"] == 4096
    stage.profile(type="anthropic", nativeThinking=True)
    stage.set(thinking="low")
    thinking = Answer(calls=[("read", {"path": "."})], thought="Let me look.")
    stage.play(Status(400, {"message": "Use thinking.type.adaptive"}), thinking, "Done")
    assert (model.requests[2]["thinking"]["budget_tokens"], model.requests[2]["max_tokens"]) == (1024, 5120)
    assert model.requests[4]["output_config"] == {"effort": "low"}
    signed = {"type": "thinking", "thinking": "Let me look.", "signature": "s1"}
    assert model.requests[4]["messages"][1]["content"][0] == signed


def test_a_transcript_that_a_crash_cut_resumes_with_every_call_answered(stage):
    stage.play(use("read", path="."), "Done")
    text = stage.transcript
    (stage.home / f"data/sessions/{stage.session.id}.jsonl").write_text(text[: text.index('"role":"tool"')])
    assert "Interrupted" in resumes(stage)
    assert resumes(stage).count("Go on") == 2
