from tests.support.repo import Repo


def test_the_fleet_board_is_searched_and_filtered_by_what_tasks_pin_or_inherit(service, workspace, tmp_path):
    other = service.workspace(Repo.create(tmp_path / "other"))
    service.add_harness("board-test", ["true"])
    other.set("defaults.priority", "high")
    other.set("defaults.harness", "board-test")
    plain = workspace.task(draft=True, title="Zebra Straße 100%")
    pinned = workspace.task(draft=True, title="zebra crossing", priority="HIGH", harness="board-test")
    inherits = other.task(draft=True, title="Feed the ZEBRA")
    overrides = other.task(draft=True, title="Zebra's stripes", priority="LOW", harness="scripted")

    def drafts(arguments, field="fleetBoard"):
        column = service.ask(f"{{ {field}({arguments}) {{ columns {{ count tasks {{ nodes {{ id }} }} }} }} }}")
        ids = [node["id"] for node in column["columns"][0]["tasks"]["nodes"]]
        assert column["columns"][0]["count"] == len(ids)
        return ids

    assert drafts('search: "zebra"') == [plain.id, pinned.id, inherits.id, overrides.id]
    assert drafts('search: " STRASSE  zebra"') == drafts('search: "zebra %"') == [plain.id]
    assert drafts(f'search: "#{pinned.id}"') == [pinned.id]
    assert drafts('search: "zebra", priority: HIGH') == drafts('harness: "board-test"') == [pinned.id, inherits.id]
    assert drafts(f'workspace: "{other.name}", search: "zebra\'s"', "board") == [overrides.id]

    before = service.ask("{ position }")
    plain.send("editTask", 'input: {title: "Okapi"}')
    assert drafts('search: "okapi"') == drafts(f'search: "straße", asOf: {before}') == [plain.id]
    assert drafts(f'workspace: "{workspace.name}"', "board") == [plain.id, pinned.id], "An edit keeps its place."
