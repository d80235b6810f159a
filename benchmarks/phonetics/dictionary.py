"""Loading and searching beside `pronouncing`, and the command from a cold start."""

import gc

import pronouncing

from benchmarks.harness import TYPICA, options, print_table, timed, whole_process
from typica.phonetics import Dictionary

# Our pattern and the regular expression that means the same.
SOUNDS = {
    "^ S K R AE1": "^S K R AE1",
    "IH1 Z AH0 L $": "IH1 Z AH0 L$",
    "ZH": "ZH",
    "AH0 N": "AH0 N",
    "^ P vowel * K $": r"^P [A-Z]+\d .*K$",
}
STRESSES = {"100100": "^100100$", "0?0*2": "^0.0.*2$", "010": "^010$"}


def peer_load():
    pronouncing.pronunciations = None
    return pronouncing.phones_for_word("pump")


def main():
    options(__doc__)
    load, words = timed(lambda: (fresh := Dictionary(), fresh["pump"])[0], 5)
    rows = [["load and look up", load, timed(peer_load, 5)[0]]]
    gc.freeze()
    words.search("ZH")
    first = min(
        timed(lambda own=own: own.search("ZH"), 1)[0] for own in (Dictionary(), Dictionary())
    )
    rows.append(
        ["first search, which builds the index", first, timed(lambda: pronouncing.search("ZH"))[0]]
    )
    for patterns, ours, theirs in [
        (SOUNDS, words.search, pronouncing.search),
        (STRESSES, words.search_stress, pronouncing.search_stresses),
    ]:
        for pattern, expression in patterns.items():
            seconds, found = timed(lambda ours=ours, pattern=pattern: ours(pattern), 5)
            peer, wanted = timed(lambda theirs=theirs, expression=expression: theirs(expression))
            # `pronouncing` keeps the file's comments among the phones, which hides a few matches.
            differing = {word for word in set(found) ^ set(wanted) if not any(words.comments(word))}
            assert not differing, differing
            rows.append([f"{pattern} ({len(found):,} words)", seconds, peer])
    print_table(
        ["", "typica ms", "pronouncing ms", "ratio"],
        [[name, 1000 * ours, 1000 * theirs, theirs / ours] for name, ours, theirs in rows],
    )
    print(f"sounds_like: {1000 * timed(lambda: words.sounds_like('pressure'))[0]:.0f} ms\n")
    whole_process(*TYPICA, "pronounce", "zorblat")  # Fill the cache.
    commands = [["pump"], ["pump", "--rhymes"], ["zorblat"]]
    print_table(
        ["typica pronounce", "seconds", "MB"],
        [[" ".join(own), *whole_process(*TYPICA, "pronounce", *own)] for own in commands],
    )


if __name__ == "__main__":
    main()
