"""A token that an agent CLI refreshes in its temporary home reaches the user's own login file."""

import pytest

from webseek.providers.agent_clis.login import shared_login


@pytest.mark.parametrize(("meanwhile", "expected"), [("old", "refreshed"), ("new login", "new login")])
def test_a_replaced_file_is_copied_back_unless_the_user_logged_in_meanwhile(meanwhile, expected, tmp_path):
    original, shared = tmp_path / "auth.json", tmp_path / "temporary" / "auth.json"
    original.write_text("old")
    with shared_login(original, shared.parent):
        assert shared.read_text() == "old"
        shared.unlink()
        shared.write_text("refreshed")
        original.write_text(meanwhile)
    assert original.read_text() == expected
