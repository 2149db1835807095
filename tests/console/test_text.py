"""What others wrote stays text."""

from playwright.sync_api import expect

from api.console import changes

MARKUP = "<img src=x onerror=alert(1)><b id=planted>\"'"
MARKDOWN = "**Bold** ![a picture](/healthz?picture) [go](javascript:alert(1))\n\n| a |\n|--:|\n| b |\n\n"


def test_markup_in_any_field_is_shown_as_written_and_no_image_is_loaded(page, workspace):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    workspace.set("attempts.max", 1)
    workspace.check("cat ./*.html; exit 1")
    script = workspace.service.script(f"""
        update("tool_call", toolCallId="1", title={MARKUP!r}, status={MARKUP!r})
        update("plan", entries=[{{"content": {MARKUP!r}}}])
        say({MARKDOWN + MARKUP!r})
        commit({MARKUP + ".html"!r}, {MARKUP!r})
    """)
    task = workspace.task(prompt=f"{MARKUP}\n\n{MARKDOWN}{script}", model=MARKUP)
    task.ends("ESCALATED")

    def shown_in(*places):
        for place in places:
            expect(page.locator(place).first).to_contain_text(MARKUP)
        assert page.locator("#planted, main img, main a[href^=javascript]").count() == 0

    page.goto(f"/?workspace={workspace.name}")
    shown_in(".card-title", ".card-meta")
    page.goto(f"/inbox?workspace={workspace.name}")
    shown_in(".inbox-item")
    page.goto(f"/tasks/{task.id}")
    shown_in("h1", "#asked", "#details", "#story", ".file[open] pre")
    page.keyboard.press("2")
    shown_in(".diff-file summary", ".line.added")
    page.keyboard.press("1")
    expect(page.locator("#transcript strong")).to_have_text("Bold")
    shown_in(".tool", ".plan", ".message", ".prompt")
    assert not [url for url in requested if "picture" in url or url.endswith("/x")]


def test_every_page_forbids_inline_and_outside_content(service):
    for address in ("/", "/login", "/tasks/999999"):
        policy = service.http.get(address).headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy and "*" not in policy


def test_a_diff_keeps_its_line_numbers_through_odd_files(workspace):
    task = workspace.task(r"""
        write("naïve name.py", 'a = 1\r\nb = "x\ry"\n\x0c\n\nlast = "')
        write("empty", "")
        write('say "é"\t.txt', "diff --git a/x b/x\n@@ -1 +1 @@\n")
        Path("picture.png").write_bytes(b"\0\1")
        Path("latin.txt").write_bytes(b"caf\xe9\n")
        write("zlong.txt", "line\n" * 2500)
        sh("mv README.md 'READ ME.md' && git add -A && git commit -qm 'Odd files'")
    """)
    task.ends()
    diff = workspace.service.http.get(f"/tasks/{task.id}/diff").text
    files = {file.path: file for file in changes.read(diff)}
    assert {path: file.note for path, file in files.items()} == {
        "READ ME.md": "renamed from README.md",
        'say "é"\t.txt': "new",
        "empty": "new",
        "latin.txt": "new",
        "naïve name.py": "new",
        "picture.png": "new, binary",
        "zlong.txt": "new",
    }
    lines = [(line.new, line.html.striptags()) for line in files["naïve name.py"].lines[1:]]
    assert lines == [(1, "a = 1"), (2, 'b = "x␍y"'), (3, ""), (4, ""), (5, 'last = "')]
    assert files["zlong.txt"].deferred and len(changes.read(diff, files["zlong.txt"].number)[0].lines) == 2501


def test_each_line_of_a_diff_has_its_number_on_each_side():
    (file,) = changes.read("diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -7,3 +9,3 @@ x -1\n keep\n--- old\n+++ new\n \n")
    assert (file.added, file.removed) == (1, 1)
    assert file.lines[1:] == [
        ("same", 7, 9, "keep"),
        ("removed", 8, None, "-- old"),
        ("added", None, 10, "++ new"),
        ("same", 9, 11, ""),
    ]
