"""Given these events, when a setting is changed or read, then these events, this value or this refusal."""

from datetime import UTC, datetime

import pytest

from domain.errors import InvalidError, NeedsOperatorError, NotFoundError, RefusedError
from domain.setup import commands
from domain.setup.catalog import SETTINGS, setting_named
from domain.setup.checks import Command
from domain.setup.harness import Harness
from domain.setup.scope import Scope
from domain.setup.setting import Level, stored
from domain.setup.settings import AUTO_RUNNER, BASE_BRANCH, CHECKS, HARNESS, MACHINE_LIMIT, MAX_ATTEMPTS, MODEL
from domain.setup.state import SETUP, SettingChanged, SettingReset, WorkspaceAdded

WORKSPACES = (WorkspaceAdded("shop", "/shop", "main"), WorkspaceAdded("blog", "/blog", "trunk"))


def given(*events, setup=None):
    for event in events if setup else (*WORKSPACES, *events):
        setup = SETUP.evolve(setup or SETUP.initial, event, datetime.now(UTC))
    return setup


def after(setup, command, *arguments):
    return given(*command(setup, *arguments), setup=setup)


def attempts(value, workspace=None):
    return SettingChanged("attempts.max", value, workspace)


def seen(setup, workspace=None, pins=None):
    scope = Scope(setup, workspace, pins)
    return scope[MAX_ATTEMPTS], scope.source(MAX_ATTEMPTS)


def with_checks(setup, workspace, *names):
    for name in names:
        setup = after(setup, commands.put_row, workspace, CHECKS, Command(name, (f"{workspace or 'global'}-{name}",)))
    return setup


def checks(setup, workspace, pins=None):
    return [check.command[0] for check in Scope(setup, workspace, pins)[CHECKS]]


def test_the_nearest_level_that_has_a_value_wins():
    assert seen(given(), "shop", {}) == (3, Level.DEFAULT)
    setup = given(attempts(5), attempts(7, "shop"))
    assert seen(setup) == seen(setup, "blog", {}) == (5, Level.GLOBAL)
    assert seen(setup, "shop", {}) == (7, Level.WORKSPACE)
    assert seen(setup, "shop", {"attempts.max": 9}) == (9, Level.TASK)


def test_a_value_pinned_equal_to_the_inherited_one_stays_when_that_changes():
    setup = given(attempts(5))
    assert commands.change(setup, "shop", MAX_ATTEMPTS, 5) == [attempts(5, "shop")]
    setup = given(attempts(5, "shop"), attempts(8), setup=setup)
    assert (seen(setup, "shop")[0], seen(setup, "blog")[0]) == (5, 8)


def test_a_reset_inherits_again_and_follows_later_changes():
    setup = given(attempts(5), attempts(7, "shop"))
    assert Scope(setup, "shop").inherited(MAX_ATTEMPTS) == 5
    assert commands.reset(setup, "shop", MAX_ATTEMPTS) == [SettingReset("attempts.max", "shop")]
    assert seen(given(SettingReset("attempts.max", "shop"), attempts(6), setup=setup), "shop") == (6, Level.GLOBAL)


def test_what_changes_nothing_records_nothing():
    setup = given(attempts(5))
    assert commands.change(setup, None, MAX_ATTEMPTS, 5) == commands.reset(setup, "shop", MAX_ATTEMPTS) == []


def test_null_and_false_can_be_pinned_over_an_inherited_value():
    setup = after(given(SettingChanged(MODEL.key, "large", None)), commands.change, "shop", MODEL, None)
    scope = Scope(after(setup, commands.change, "shop", AUTO_RUNNER, False), "shop")
    assert (scope[MODEL], scope[AUTO_RUNNER]) == (None, False)


@pytest.mark.parametrize(
    ("workspace", "setting", "value", "error", "cause"),
    [
        ("shop", MACHINE_LIMIT, 2, InvalidError, "Set it globally"),
        (None, BASE_BRANCH, "main", InvalidError, "on a Workspace or on a Task"),
        (None, MAX_ATTEMPTS, 0, InvalidError, ">= 1"),
        (None, MAX_ATTEMPTS, True, InvalidError, "got `bool`"),
        (None, HARNESS, "cluade", NotFoundError, "Did you mean 'claude'"),
        ("shpo", MAX_ATTEMPTS, 2, NotFoundError, "Did you mean 'shop'"),
        (None, CHECKS, [Command("a", ("x",)), Command("a", ("y",))], InvalidError, "twice"),
        (None, CHECKS, [{"kind": "command", "name": "a", "command": ["x"], "dir": "."}], InvalidError, "`dir`"),
        ("shop", CHECKS, [{"kind": "global", "name": "gone"}], NotFoundError, "Add it globally"),
    ],
)
def test_a_wrong_change_is_refused_with_its_cause(workspace, setting, value, error, cause):
    with pytest.raises(error, match=cause):
        commands.change(given(), workspace, setting, value)


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("attempts.max", " 5 ", 5),
        ("autoRunner.enabled", "false", False),
        ("defaults.isolation", "direct", "direct"),
        ("defaults.isolation", '"direct"', "direct"),
        ("defaults.baseBranch", "1.10", "1.10"),
        ("defaults.model", "null", None),
    ],
)
def test_a_typed_value_is_json_if_that_fits_and_otherwise_text(key, typed, value):
    assert setting_named(key).parse(typed) == value


def test_every_default_is_a_value_that_its_setting_takes():
    assert [s.key for s in SETTINGS.values() if s.read(stored(s.default)) != s.default] == []


def test_a_workspace_adds_to_the_global_checks_and_a_task_to_those():
    setup = with_checks(with_checks(given(), None, "lint"), "shop", "tests")
    own = {"checks": [stored(Command("once", ("task-once",)))]}
    assert checks(setup, "shop") == ["global-lint", "shop-tests"]
    assert sorted(checks(setup, "shop", own)) == ["global-lint", "shop-tests", "task-once"]
    assert checks(setup, "blog") == ["global-lint"]


def test_a_workspace_reorders_replaces_and_turns_off_global_checks_for_itself_alone():
    setup = with_checks(with_checks(given(), None, "lint", "types", "tests"), "shop", "types")
    setup = after(setup, commands.order_rows, "shop", CHECKS, ["tests"])
    setup = after(setup, commands.remove_row, "shop", CHECKS, "lint")
    assert checks(setup, "shop") == ["global-tests", "shop-types"]
    assert checks(setup, "blog") == checks(after(setup, commands.reset, "shop", CHECKS), "shop") == checks(setup, None)


def test_later_changes_to_the_global_checks_reach_a_workspace_that_has_its_own_order():
    setup = with_checks(with_checks(given(), None, "lint", "types"), "shop", "tests")
    setup = after(with_checks(setup, None, "audit"), commands.remove_row, None, CHECKS, "lint")
    assert checks(setup, "shop") == ["global-types", "shop-tests", "global-audit"]


def test_a_harness_that_is_named_is_never_swapped_for_one_that_is_installed():
    def installed(harness):
        return harness.command == ("mine",)

    setup = after(given(), commands.put_harness, "mine", Harness(command=("mine",)))
    assert Scope(setup).choose_harness(installed) == "mine"
    with pytest.raises(NeedsOperatorError, match="'claude' needs"):
        Scope(setup, "shop", {HARNESS.key: "claude"}).choose_harness(installed)
    with pytest.raises(RefusedError, match="is a default"):
        commands.remove_harness(after(setup, commands.change, "shop", HARNESS, "mine"), "mine")
