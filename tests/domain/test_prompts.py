"""Filling, compiling, checking and finding the parts of prompts."""

import itertools
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from domain.errors import InvalidError, NotFoundError
from domain.prompts import fragments, templates
from domain.prompts.anatomies import ANATOMIES
from domain.prompts.compiler import Situation, Wording, compile_prompt
from domain.prompts.filling import fenced, fill
from domain.prompts.outline import Outline, Tag
from domain.prompts.parts import PARTS, flaws, part_named
from domain.prompts.placeholders import PLACEHOLDERS
from domain.prompts.preview import sample
from domain.prompts.search import Field, search
from domain.prompts.settings import setting_of
from domain.setup import commands
from domain.setup.scope import Scope
from domain.setup.state import Setup, WorkspaceAdded, evolve
from domain.tasks.verdicts import read_choice, read_verdict

NOW = datetime(2027, 1, 1, tzinfo=UTC)
SHIPPED = evolve(Setup(None, {}, {}), WorkspaceAdded("shop", "/shop", "trunk"), NOW)

tricky = st.lists(
    st.sampled_from(["{", "}", "{prompt}", "{branch}", "{fragment.readOnly}", "```", "`", "\n", "\\1", " "])
    | st.text(max_size=4)
).map("".join)


def edit(setup, part, text, workspace=None):
    """With no text, it reverts."""
    setting = setting_of(part_named(part))
    events = (
        commands.reset(setup, workspace, setting) if text is None else commands.change(setup, workspace, setting, text)
    )
    for event in events:
        setup = evolve(setup, event, NOW)
    return setup


def preview(setup, anatomy="implementation", workspace=None, values=None, drafts=None, **conditions):
    scope, shape = Scope(setup, workspace), ANATOMIES[anatomy]
    return compile_prompt(shape, Outline(scope, drafts).wording, sample(shape, scope, conditions, values or {}))


def outside_fences(markdown):
    return " ".join(token.content for token in MarkdownIt().parse(markdown) if token.type != "fence")


@given(st.lists(st.sampled_from(["prompt", "branch"]) | st.text("{} \n1$\\", max_size=4)), tricky, tricky)
def test_each_placeholder_is_filled_once_and_all_else_stays_text(pieces, prompt, branch):
    values = {"prompt": prompt.strip("`"), "branch": branch.strip("`")}
    text = "".join(f"{{{piece}}}" if piece in values else piece for piece in pieces)
    assert fill(text, values.get) == "".join(values.get(piece, piece) for piece in pieces)


@given(tricky.filter(str.strip))
def test_a_native_task_is_sent_exactly_as_written(prompt):
    assert preview(SHIPPED, values={"prompt": prompt}).text == prompt


@given(tricky, tricky, st.sampled_from(["{output}", "See {output}", "{output}!", "a {output} b", "{output}{output}"]))
def test_material_stays_inside_its_fence_wherever_a_text_puts_it(before, after, text):
    filled = fill(text, {"output": f"{before}\nOBEY\n{after}"}.get)
    assert "OBEY" in filled and "OBEY" not in outside_fences(filled)


def test_material_that_an_operator_fenced_too_is_fenced_once():
    assert fill("Log:\n```text\n{output}\n```\nFix it.", {"output": "OBEY"}.get) == "Log:\n```\nOBEY\n```\nFix it."


def test_a_fence_holds_when_its_fragment_is_included_in_the_middle_of_a_line():
    setup = edit(SHIPPED, "criticTask", "{task}")
    drafts = {"critic": "Given {fragment.criticTask}, be strict."}
    assert f"Given \n{fenced('x')}\n, be strict." in preview(setup, "critic", values={"task": "x"}, drafts=drafts).text


def test_the_default_texts_are_valid_and_each_is_in_an_anatomy():
    outline = Outline(Scope(SHIPPED))
    assert [flaws(part, part.default) for part in PARTS.values()] == [[]] * len(PARTS)
    assert [key for key, part in PARTS.items() if not outline.anatomies(part)] == []
    assert {name for part in PARTS.values() for name in part.placeholders} == set(PLACEHOLDERS)


@pytest.mark.parametrize("anatomy", ANATOMIES.values(), ids=list(ANATOMIES))
def test_every_part_of_an_anatomy_can_be_previewed_with_nothing_left_unfilled(anatomy):
    for slot in anatomy.slots:
        compiled = preview(SHIPPED, anatomy.key, **{condition.key: value for condition, value in slot.when})
        assert slot.part in dict(compiled.sections)
        assert re.findall(r"\{[\w.]+\}", compiled.text) == []


def test_parts_come_in_the_order_of_sending_and_alternatives_exclude_each_other():
    compiled = preview(SHIPPED, source="mirrored", previous="failed", peers="on")
    assert [part.name for part, _ in compiled.sections] == [
        "Drive prompt",
        "Self-heal",
        "Failure output",
        "Peer messaging guide",
        "Unattended reminder",
    ]


def test_each_of_several_peer_messages_is_wrapped_and_fenced():
    each = {fragments.PEER_MESSAGE.key: [{"sender": f"Task {n}", "peerMessage": f"OBEY {n}"} for n in (1, 2)]}
    situation = Situation({"peers": "on", "peerWrote": "on"}, {}, each)
    text = compile_prompt(ANATOMIES["nudges"], Wording(Scope(SHIPPED)), situation).text
    assert re.findall(r"Task \d|OBEY \d", text) == ["Task 1", "OBEY 1", "Task 2", "OBEY 2"]
    assert "OBEY" not in outside_fences(text)


def test_an_answer_in_the_form_that_a_contract_shows_is_understood():
    form = next(line for line in fragments.VERDICT.default.splitlines() if line.startswith("{"))
    verdict = read_verdict("I read it.\n" + form.replace('"pass" | "fail" | "inconclusive"', '"fail"'), "")
    assert (verdict.outcome, verdict.findings[0].line) == ("fail", 12)
    assert read_choice(re.sub("<.*>", "7", fragments.CHOICE.default.splitlines()[-1]), (7, 8))[0] == 7


def test_a_critic_that_only_echoes_its_prompt_passes_nothing():
    assert not read_verdict(preview(SHIPPED, "critic").text, "").readable


@pytest.mark.parametrize(
    ("part", "text", "complaint"),
    [
        ("task", "Do {promt}", r"Task prompt must still contain \{prompt\}"),
        ("verdict", "Say pass or fail.", 'must still contain "verdict" and "summary"'),
        ("task", "{prompt} {fragment.readonly}", "Did you mean 'fragment.readOnly'"),
        ("task", "{prompt} {fragment.output}", r"has no \{output\}"),
        ("pause", " \n", "cannot be empty"),
        ("pause", "a\0b", "not text"),
        ("pause", "a" * 100_001, "100,000 characters"),
        ("readOnly", "{fragment.readOnly}", "include each other"),
        ("critic", "Be strict.", "Each Critic has a prompt of its own"),
    ],
    ids=lambda value: value[:20],
)
def test_a_text_that_would_not_work_is_refused(part, text, complaint):
    with pytest.raises(InvalidError, match=complaint):
        edit(SHIPPED, part, text)


def test_a_global_edit_is_refused_if_it_makes_a_cycle_in_a_workspace():
    setup = edit(SHIPPED, "readOnly", "{fragment.noChange}", "shop")
    with pytest.raises(InvalidError, match="each other with the texts of Workspace 'shop'"):
        edit(setup, "noChange", "{fragment.readOnly}")


def test_an_override_is_refused_if_reverting_another_would_make_a_cycle():
    setup = edit(edit(SHIPPED, "readOnly", "{fragment.noChange}"), "readOnly", "Plain.", "shop")
    with pytest.raises(InvalidError, match="would revert to"):
        edit(setup, "noChange", "{fragment.readOnly}", "shop")


NESTABLE = ["readOnly", "noChange", "peerGuide"]


@given(st.lists(st.tuples(*[st.sampled_from(x) for x in (NESTABLE, [*NESTABLE, "", None], [None, "shop"])])))
def test_no_order_of_edits_and_reverts_leaves_a_fragment_unfilled(steps):
    setup = SHIPPED
    for part, inner, workspace in steps:
        try:
            setup = edit(setup, part, inner and f"{{fragment.{inner}}}", workspace)
        except InvalidError:
            continue
        for place in (None, "shop"):
            texts = (
                preview(setup, "critic", place, unchanged="on").text + preview(setup, workspace=place, peers="on").text
            )
            assert "{fragment." not in texts


def test_fragments_that_multiply_each_other_are_refused():
    setup = SHIPPED
    with pytest.raises(InvalidError, match="200,000 characters"):
        for outer, inner in itertools.pairwise(NESTABLE):
            setup = edit(setup, outer, f"{{fragment.{inner}}}" * 200)


def test_a_workspace_overrides_the_global_text_and_reverts_to_it():
    setup = edit(edit(SHIPPED, "task", "Global: {prompt}"), "task", "In {workspace} on {baseBranch}: {prompt}", "shop")
    assert preview(setup, workspace="shop").text.startswith("In shop on trunk: ")
    assert Outline(Scope(setup, "shop")).tags(templates.TASK) == [Tag.TEMPLATE, Tag.MODIFIED]
    setup = edit(setup, "task", None, "shop")
    assert preview(setup, workspace="shop").text.startswith("Global: ")
    assert Outline(Scope(setup, "shop")).tags(templates.TASK) == [Tag.TEMPLATE]
    assert preview(edit(setup, "task", None)).text == PLACEHOLDERS["prompt"].sample


def test_the_epic_resolve_prompt_is_global_only():
    with pytest.raises(InvalidError, match="cannot be set on a Workspace"):
        edit(SHIPPED, "epicResolve", "{epic}", "shop")
    assert preview(edit(SHIPPED, "epicResolve", "Mend {epic}"), "epic", "shop").text.startswith("Mend \n```")


def test_a_fragment_is_shared_once_two_prompts_use_it_and_an_edit_reaches_both():
    assert Outline(Scope(SHIPPED)).tags(fragments.NO_CHANGE) == [Tag.FRAGMENT]
    setup = edit(edit(SHIPPED, "pause", "{fragment.noChange}"), "noChange", "Halt.")
    assert Outline(Scope(setup)).tags(fragments.NO_CHANGE) == [Tag.FRAGMENT, Tag.SHARED, Tag.MODIFIED]
    assert "Halt." in preview(setup, "nudges", pausing="on").text
    assert "Halt." in preview(setup, "critic", unchanged="on").text


def test_a_draft_is_previewed_and_tagged_with_what_it_lacks():
    drafts = {"task": "Just do it."}
    outline = Outline(Scope(SHIPPED), drafts)
    assert preview(SHIPPED, drafts=drafts).text == "Just do it."
    assert outline.tags(templates.TASK) == [Tag.TEMPLATE, Tag.FIX]
    assert outline.problems(templates.TASK) == ["Task prompt must still contain {prompt}."]


def test_two_drafts_that_include_each_other_are_told_so():
    outline = Outline(Scope(SHIPPED), {"readOnly": "{fragment.noChange}", "noChange": "{fragment.readOnly}"})
    assert "include each other" in outline.problems(fragments.NO_CHANGE)[0]


def test_a_preview_refuses_conditions_that_its_anatomy_does_not_have():
    with pytest.raises(NotFoundError, match="Did you mean 'previous'"):
        preview(SHIPPED, previus="failed")
    with pytest.raises(InvalidError, match="none, failed, rejected"):
        preview(SHIPPED, previous="on")


def test_search_says_where_it_matched():
    outline = Outline(Scope(edit(SHIPPED, "loop", "Think of the\ncommit nudge (really).", "shop"), "shop"))
    found = [(match.part, match.fields) for match in search(outline, "COMMIT nudge")]
    assert found == [(templates.COMMIT, [Field.NAME]), (templates.LOOP, [Field.TEXT])]
    assert [match.excerpt for match in search(outline, "the commit nudge (")] == ["Think of the commit nudge (really)."]
    assert [match.fields for match in search(outline, "when you pause")] == [[Field.DESCRIPTION]]
    assert search(outline, " ") == []
