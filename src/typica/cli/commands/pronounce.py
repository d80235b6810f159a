import sys
from pathlib import Path
from typing import Literal

import typica
from typica.base.errors import InputError
from typica.base.files import atomic_output, check_outputs
from typica.base.wording import counted, listed, printable, quoted
from typica.cli.console import note, note_saved
from typica.cli.options import Output


def command(
    *words: str,
    file: str | None = None,
    guesses: int = 1,
    rhymes: bool = False,
    homophones: bool = False,
    sounds_like: bool = False,
    search: str | None = None,
    stress: str | None = None,
    format: Literal["table", "json", "sphinx", "festival", "cmudict", "0.7b"] = "table",
    output: Output | None = None,
    add: tuple[str, ...] = (),
    dictionary: str | None = None,
    model: Path | None = None,
    encoding: str | None = None,
) -> int:
    """Say how English words are pronounced, guessing from the spelling where needed.

    Parameters
    ----------
    words
        The words.
    file
        Also take the words of this file; - is standard input.
    guesses
        How many guesses for a word that the dictionary lacks; 0 for none.
    rhymes
        List the words that rhyme.
    homophones
        List the words that sound the same.
    sounds_like
        List the ten words that sound most alike.
    search
        List the words that hold these phones, as in '^ S K R vowel * T $'.
    stress
        List the words with this stress pattern, as in 0100; 1 is primary, 2 secondary, ? any.
    format
        A table, JSON Lines, or a lexicon for Sphinx, Festival or either form of CMUdict.
    output
        Write to this file, not to standard output.
    add
        A file of your own entries, such as 'typica T IH1 P IH0 K AH0'. They come first.
    dictionary
        A dictionary in CMUdict form, to use in place of CMU's.
    model
        A saved LetterToSound to guess with, in place of the one learned from CMU's dictionary.
    encoding
        The text encoding of the files, where it is told wrongly.
    """
    from typica.phonetics.listing import listing, read_words
    from typica.phonetics.words import lookup

    output = None if str(output) == "-" else output
    inputs = [path for path in (file, dictionary, model, *add) if path is not None]
    check_outputs([output], inputs)
    asked = [*words, *(read_words(file, encoding) if file else [])]
    relations = {"rhymes": rhymes, "homophones": homophones, "sounds_like": sounds_like}
    chosen = [name for name, wanted in relations.items() if wanted]
    searching = search is not None or stress is not None
    if bool(asked) == searching:
        raise InputError(
            "Give either words, as in 'typica pronounce tomato', or --search or --stress."
        )
    known = typica.phonetics.Dictionary(dictionary, encoding=encoding)
    for path in add:
        known.update(path, encoding=encoding)
    guesser = None if model is None else typica.phonetics.LetterToSound.load(model)
    if searching:
        asked = known.find(search, stress)
    lexicon, problems = lookup(asked, guesses=guesses, dictionary=known, model=guesser)
    if chosen:
        text = "".join(
            printable(f"{word} {name.replace('_', ' ')}: {' '.join(related)}") + "\n"
            for word in lexicon
            for name in chosen
            for related in [getattr(known, name)(word, sounds=lexicon[word]) or ["(none)"]]
        )
    else:
        text = listing(lexicon, format)
    for problem in problems:
        note(f"typica: {problem}")
    guessed = [quoted(word) for word, variants in lexicon.items() if variants[0].guessed]
    if guessed and (chosen or format != "table"):
        note(f"Guessed {counted(len(guessed), 'word')} from the spelling: {listed(guessed, 10)}.")
    if searching and not asked:
        note("No word matches.")
    if output is None:
        sys.stdout.write(text)
    elif not problems:
        with atomic_output(output, inputs) as scratch:
            scratch.write_text(text, "utf-8", newline="\n")
        note_saved(pronunciations=output)
    return 2 if problems else 0
