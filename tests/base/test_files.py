import pytest

from typica import InputError
from typica.base.files import atomic_output


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    target = tmp_path / "out.csv"
    target.write_text("old")
    with pytest.raises((KeyboardInterrupt, InputError)), atomic_output(target) as scratch:
        scratch.write_text("half")
        raise failure
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_input_is_not_replaced_through_a_link(tmp_path):
    source, link = tmp_path / "in.csv", tmp_path / "link.csv"
    source.write_text("data")
    link.symlink_to(source)
    with pytest.raises(InputError, match="also an input"), atomic_output(link, [source]):
        pass


def test_a_private_file_stays_private(tmp_path):
    target = tmp_path / "out.csv"
    target.touch(0o600)
    with atomic_output(target) as scratch:
        scratch.write_text("new")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)
