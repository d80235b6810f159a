import io
from contextlib import suppress
from pathlib import Path

from typica.trials.transcripts.reading import read


def test_piped_lines_with_a_trace(typica_cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("Any bokies?\x1b[2J\r\nGoodbye\nStill there?\n"))
    status, out, notes = typica_cli("chat", "parry", "--trace")
    assert (status, "fictional" in notes) == (0, True)
    assert "bokies as bookie" in out and "fear 4.50 > 4.30" in out
    assert "\x1b" not in out and "Still there" not in out


def test_parry_talks_with_eliza_and_the_transcript_can_be_read(typica_cli):
    status, out, _ = typica_cli(
        "chat", "parry", "--with", "eliza", "--turns", 30, "--save", "t.txt"
    )
    lines = out.splitlines()
    assert (status, len(set(lines)), "bookie" in out) == (0, 60, True)
    said = [line.split(": ", 1)[1] for line in lines]
    assert read("t.txt") == list(zip(said[::2], said[1::2], strict=True))


def test_a_changed_script_takes_effect(typica_cli, monkeypatch):
    script = typica_cli("chat", "parry", "--show-script")[1]
    Path("own.toml").write_text(
        script.replace("Walter Dunmore", "José Ñ"), "utf-8-sig", newline="\r\n"
    )
    monkeypatch.setattr("sys.stdin", io.StringIO("Who are you?\n"))
    assert "parry: José Ñ." in typica_cli("chat", "parry", "--script", "own.toml")[1]
    assert typica_cli("chat", "parry", "--script", "own.toml", "--save", "own.toml")[0] == 2


def test_an_unknown_agent(typica_cli):
    status, _, notes = typica_cli("chat", "pary")
    assert (status, "Did you mean 'parry'" in notes) == (2, True)


def test_ctrl_c_keeps_what_was_said_and_a_full_disk_nothing(
    typica_cli, monkeypatch, full_disk, tmp_path
):
    with full_disk():
        assert typica_cli("chat", "eliza", "--with", "eliza", "--save", "t.txt")[0] == 2
    assert list(tmp_path.iterdir()) == []

    def typed():
        yield "Hello"
        raise KeyboardInterrupt

    monkeypatch.setattr("typica.cli.chatting._typed_lines", typed)
    with suppress(SystemExit):
        typica_cli("chat", "parry", "--save", "t.txt")
    assert Path("t.txt").read_text() == "you: Hello\nparry: Hello.\n"
