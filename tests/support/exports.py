"""Reading Exports as their reader would, and bringing their retries forward."""

import io
import json
import tarfile
from pathlib import Path

import psycopg

from tests.support.waiting import eventually

STEP = "{ destination status at location error retry retryAt }"
EXPORT = f"id disposition status name size sha256 redactions partial build {STEP} deliveries {STEP}"
# Made up, and put together here so that no scanner takes this file for a leak.
TOKEN = "ghp" + "_" + "Zq8xK2mW9vB4nT7cR1yL6hD3fJ5gS0aE4uPo"


def unpack(source):
    data = source if isinstance(source, bytes) else Path(source).read_bytes()
    with tarfile.open(fileobj=io.BytesIO(data), mode="r|gz") as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def download(task):
    return unpack(task.service.http.get(f"/tasks/{task.id}/export").raise_for_status().content)


def manifest(files):
    return json.loads(files["manifest.json"])


def exports_of(task):
    return task.service.ask(f"{{ exports(taskId: {task.id}) {{ nodes {{ {EXPORT} }} }} }}")["nodes"]


def latest(task, status="DELIVERED", count=1):
    def look():
        found = exports_of(task)
        return len(found) >= count and found[0]["status"] == status and found[0]

    return eventually(look, lambda: f"an Export that is {status}: {exports_of(task)}")


def again(task):
    return task.service.ask(f"mutation {{ exportAgain(taskId: {task.id}, wait: true) {{ {EXPORT} }} }}")


def probe(workspace, destination):
    field = f"testDestination(destination: {destination}, workspace: $w) {{ ok message }}"
    return workspace.service.ask(f"mutation($w: String) {{ {field} }}", w=workspace.name)


def set_secret(service, name, value, workspace=None):
    field = "setSecret(name: $n, value: $v, workspace: $w) { name workspace }"
    return service.ask(f"mutation($n: String!, $v: String!, $w: String) {{ {field} }}", n=name, v=value, w=workspace)


def export_to(workspace, folder, automatically=True):
    workspace.set("export.directory.path", str(folder))
    workspace.set("export.directory.enabled", True)
    workspace.set("export.enabled", automatically)
    return folder / workspace.name


def events(service, topic, **fields):
    found, after = [], None
    while True:
        query = "query($a: String) { events(first: 1000, after: $a) { nodes { type at data } pageInfo { endCursor } } }"
        page = service.ask(query, a=after)
        if not (after := page["pageInfo"]["endCursor"]):
            return found
        found += [e for e in page["nodes"] if e["type"] == topic and fields.items() <= e["data"].items()]


def sql(service, statement, *values):
    """Tests move time by moving what the database says of it."""
    _, _, _, port, sockets, *_ = (service.data_dir / "postgres/postmaster.pid").read_text().splitlines()
    password = (service.data_dir / "postgres.password").read_text().strip()
    with psycopg.connect(host=sockets, port=port, user="harmonic", password=password, dbname="postgres") as db:
        db.execute("SET search_path = harmonic, harmonic_views")
        cursor = db.execute(statement, values)
        return cursor.fetchall() if cursor.description else None


def hurry(service, export):
    query = "UPDATE procrastinate_jobs SET scheduled_at = now() WHERE task_name = 'export' AND args->>'number' = %s"
    sql(service, query, str(export["id"]))


def archive_of(task):
    return task.service.data_dir / "archive" / task.get("workspace")["workspace"] / f"task-{task.id}"
