import json
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.repo import Repo
from tests.support.service import Service
from tests.support.waiting import eventually
from tests.teams.test_runs import agents, run

KERNEL = Path(__file__).parents[2] / ".tools/vmlinuz"
NEEDS = {"local": ["bwrap"], "sandbox": ["podman", "runc", "busybox"], "vm": ["qemu-system-x86_64", "cpio", "busybox"]}
OUT = '[state]\nout = "text"\n'


def require(residence):
    if missing := [program for program in NEEDS[residence] if not shutil.which(program)]:
        pytest.skip(f"{missing[0]} is not installed")
    if residence == "vm" and not KERNEL.exists():
        pytest.skip("There is no kernel: run .ci/install-residences")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """A service whose one root is `granted`, with BusyBox as its image and its machine."""
    require("local")
    home = tmp_path_factory.mktemp("boxes")
    (storage := home / "storage.conf").write_text(
        f'[storage]\ndriver = "vfs"\ngraphroot = "{home}/images"\nrunroot = "{home}/run"\n'
    )
    (engine := home / "containers.conf").write_text('[engine]\nruntime = "runc"\n')  # crun refuses hybrid cgroups.
    podman = {"CONTAINERS_STORAGE_CONF": str(storage), "CONTAINERS_CONF": str(engine)}
    service = Service(home, env=podman | {"SOME_SECRET": "hush"}).start()
    service.granted = home / "granted"
    service.granted.mkdir()
    service.set("teams.roots", [str(service.granted)])
    if busybox := shutil.which("busybox"):
        (system := home / "system/bin").mkdir(parents=True)
        shutil.copy(busybox, system)
        for applet in set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}:
            (system / applet).symlink_to("busybox")
        service.set("teams.vm", {"kernel": str(KERNEL), "root": str(system.parent)})
        if shutil.which("podman"):
            tar = shutil.make_archive(home / "image", "tar", system.parent)
            subprocess.run(
                ["podman", "import", tar, "localhost/box:1"], env=service.env, check=True, capture_output=True
            )
    yield service
    service.stop()


@pytest.fixture
def folder(host, tmp_path):
    (made := host.granted / tmp_path.name).mkdir()
    return made


@pytest.mark.parametrize("residence", NEEDS)
def test_a_body_has_its_input_and_its_grants_and_nothing_else(host, deploy, folder, tmp_path, residence):
    require(residence)
    (folder / "docs").mkdir()
    (folder / "docs/fact").write_text("granted")
    (folder / "scratch").mkdir()
    (outside := folder / "private").write_text("private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(0)
        connect = "busybox nc -w 2 127.0.0.1" if residence != "local" else "bash -c 'exec 3<>/dev/tcp/127.0.0.1/$0'"
        (tmp_path / "body.sh").write_text(f"""
            cat > {folder}/scratch/stdin
            seen="$(cat {folder}/docs/fact)$SOME_SECRET"
            cat {outside} >&2 && seen="$seen, outside"
            grep -q hush /proc/1/environ && seen="$seen, environment"
            echo x > {folder}/docs/fact && seen="$seen, wrote"
            {connect} {server.getsockname()[1]} < /dev/null && seen="$seen, network"
            echo "{{\\"out\\": \\"$seen\\"}}"
        """)
        grants = f'grants = {{ read = ["{folder}/docs"], files = ["{folder}/scratch"] }}\n'
        body = agents(a={"work": ["sh", "body.sh"], "writes": ["out"], "residence": residence}) + grants
        name = deploy(
            f'[input]\nx = {{ default = "é" }}\n[environment]\nbase = "localhost/box:1"\n{OUT}{body}', on=host
        )
        found = run(host, name)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert found["state"]["out"] == "granted" and (folder / "docs/fact").read_text() == "granted"
    assert json.loads((folder / "scratch/stdin").read_text()) == {"input": {"x": "é"}, "state": {"out": None}}
    (receipt,) = found["receipts"]
    assert receipt["confinement"].startswith(residence) and receipt["grants"]["files"] == [f"{folder}/scratch"]


def test_the_net_grant_opens_the_network(host, deploy):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection(('127.0.0.1', {server.getsockname()[1]}))"
        found = run(host, deploy(agents(a={"work": ["python3", "-c", code]}) + "grants = { net = true }", on=host))
    assert (found["status"], found["receipts"][0]["grants"]) == ("completed", {"net": True})


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo broken >&2; exit 3", "It exited with code 3: broken"),
        ("echo words", "not JSON"),
        ("""echo '{"other": "x"}'""", "not in its writes"),
        ("sleep 60", "ran past its limit"),
        ("yes", "printed more than"),
    ],
)
def test_a_body_that_goes_wrong_says_how(host, deploy, script, said):
    name = deploy(OUT + agents(a={"work": ["sh", "-c", script], "writes": ["out"], "timeout": 2}), on=host)
    assert said in run(host, name, code=1)["reason"]


def test_what_the_host_cannot_give_is_refused_at_plan_with_the_roots_named(host, folder, tmp_path):
    (folder / "way-out").symlink_to(tmp_path)
    source = f'name = "t"\n[agents.a]\nwork = ["true"]\ngrants = {{ read = ["{folder}/way-out", "docs"] }}\n'
    (file := tmp_path / "t.toml").write_text(source + '[agents.b]\nwork = ["true"]\nresidence = "sandbox"\n')
    said = host.cli("team", "plan", file, code=1)
    assert f"leads to {tmp_path}, which is not under the service's roots ({host.granted})" in said
    assert "docs is not an absolute path" in said and "cannot provide the residence sandbox" in said


def test_repositories_are_cloned_and_the_setup_runs_once_at_plan(host, deploy, folder, tmp_path):
    repo = Repo.create(folder / "shop")
    world = f'[environment]\nrepos = ["{repo.path}"]\n[environment.setup]\nwork = ["sh", "-c", "{{}}"]\n'
    body = agents(
        a={
            "work": ["sh", "-c", 'touch x || echo "{\\"out\\": \\"$(cat shop/a.txt)$(wc -l < built)\\"}"'],
            "writes": ["out"],
        }
    )
    assert run(host, deploy(OUT + body + world.format("echo once >> built"), on=host))["state"]["out"] == "a1"
    (file := tmp_path / "t.toml").write_text(f'name = "t"\n{OUT}{body}{world.format("echo no lock file >&2; false")}')
    assert "environment.setup: It exited with code 1: no lock file" in host.cli("team", "deploy", file, code=1)


def test_in_a_shared_tree_a_stale_write_is_refused_with_its_diff_and_the_rest_stand(host, deploy, folder):
    (tree := folder / "tree").mkdir()
    (tree / "both").write_text("old\n")
    (signals := folder / "signals").mkdir()

    def body(name, first):
        work = ["sh", "-c", f"{first}; cd {tree}; echo {name} > both; echo {name} > {name}"]
        return agents(**{name: {"work": work}}) + f'grants = {{ files = ["{tree}"], read = ["{signals}"] }}\n'

    name = deploy(body("quick", "true") + body("slow", f"until [ -e {signals}/go ]; do sleep 0.05; done"), on=host)
    run_id = host.json("team", "run", name, "--detach")["id"]
    eventually(lambda: (tree / "quick").exists())
    (signals / "go").touch()
    found = host.ask(f"{{ teamRun(id: {run_id}, wait: true) {{ status receipts {{ agent admitted refused }} }} }}")
    (refused,) = found["receipts"][1]["refused"]
    assert (found["status"], found["receipts"][1]["admitted"]) == ("failed", [f"{tree}/slow"])
    assert "-quick\n+slow" in refused["diff"]
    assert {path.name: path.read_text() for path in tree.iterdir()} == {
        "both": "quick\n",
        "quick": "quick\n",
        "slow": "slow\n",
    }


def test_a_file_that_a_vm_gives_a_second_name_lands_under_both(host, deploy, folder):
    require("vm")
    (folder / "a").write_text("kept")
    body = agents(a={"work": ["ln", f"{folder}/a", f"{folder}/b"], "residence": "vm"})
    run(host, deploy(body + f'grants = {{ files = ["{folder}"] }}\n', on=host))
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"a": "kept", "b": "kept"}
