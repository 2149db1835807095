import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.forges.address import Address


@pytest.mark.parametrize(
    ("remote", "kind", "url"),
    [
        ("https://github.com/acme/shop.git", "github", "https://github.com/acme/shop"),
        ("https://x-access-token:s3cret@GitHub.com/acme/shop/\n", "github", "https://github.com/acme/shop"),
        ("git@github.com:acme/shop.git", "github", "https://github.com/acme/shop"),
        ("git@github.com-work:acme/shop.git", "github", "https://github.com/acme/shop"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "github", "https://github.com/acme/shop"),
        ("acme@acme.ghe.com:web/shop.git", "github", "https://acme.ghe.com/web/shop"),
        ("https://github.acme.example/web/shop", "github", "https://github.acme.example/web/shop"),
        ("gitlab.com:acme/web/deep/shop.git", "gitlab", "https://gitlab.com/acme/web/deep/shop"),
        ("ssh://git@gitlab.acme.example:2222/a/b/c.git", "gitlab", "https://gitlab.acme.example/a/b/c"),
        ("https://me:p@ss@gitlab-eu.example:8443/a/b.git?t=s", "gitlab", "https://gitlab-eu.example:8443/a/b"),
        ("https://codeberg.org:443/acme/shop.git", "forgejo", "https://codeberg.org/acme/shop"),
        ("http://gitea.lan:3000/git/acme/shop.git", "forgejo", "http://gitea.lan:3000/git/acme/shop"),
        ("git@[::1]:acme/shop.git", None, "https://[::1]/acme/shop"),
        ("https://notgithub.example/acme/github.git", None, "https://notgithub.example/acme/github"),
    ],
)
def test_an_origin_gives_its_forge_and_its_home_page_without_credentials(remote, kind, url):
    address = Address.parse(remote)
    assert (address.kind, address.url) == (kind, url)


@pytest.mark.parametrize(
    "remote",
    [
        "",
        "/srv/a/b.git",
        "../a:b/c",
        "file:///a/b",
        "https://github.com/acme",
        "https://h:x/a/b",
        "h:a/../b",
        "ext::a/b",
    ],
)
def test_a_local_or_malformed_origin_has_no_address(remote):
    assert Address.parse(remote) is None


def test_a_forge_that_is_served_from_a_folder_keeps_it():
    address = Address.parse("https://gitea.lan/git/acme/shop.git")
    assert (address.site, address.owner_and_name) == ("https://gitea.lan/git", "acme/shop")


@given(st.sampled_from(["", "https://", "ssh://", "git@"]), st.text("ab:/@[].%-1 ", max_size=20))
def test_any_origin_is_read_or_declined_and_never_keeps_a_user(start, rest):
    address = Address.parse(start + rest)
    assert address is None or ("@" not in address.url and address.hostname is not None)
