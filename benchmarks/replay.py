"""Whether the text layer leaves alone what a model wrote.

FOLDER holds a file for each direction, such as `en-ko.tsv.gz`, with a source and a real model's
output on each line. Each source goes through the text layer, around a model that writes that
output. With `--damage`, the output is spoilt first, to see whether the warnings notice.
"""

import gzip
import random
import re
import sys
import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

import click

from beamlet.engine.tokenizers import load_tokenizer
from beamlet.languages.codes import script
from beamlet.languages.writing_systems import WORD
from beamlet.models.store import open_bundle
from beamlet.text.routes import Route

sys.path.append(str(Path(__file__).parents[1]))
from tests.support.played import finished, played_engine

MASK_TOKENS = tuple(f"⟦{number}⟧" for number in range(8))
MARKS = '"“”„«»「」『』'
ENCLOSED = re.compile(rf"[{MARKS}'‘]\s*([^{MARKS}]*?)\s*[{MARKS}'’]")


class Replayer:
    """Reads every character, as a model with byte pieces does, and has no attention."""

    def __init__(self, source_language, target_language):
        bundle = open_bundle(None)
        self._tokenizer = load_tokenizer(bundle)
        self._tokenizer.reads = lambda text: True
        self._manifest = replace(
            bundle.manifest,
            source_language=source_language,
            target_language=target_language,
            sentence_length=4096,
            tokenizer=replace(bundle.manifest.tokenizer, placeholders=MASK_TOKENS),
        )

    def play(self, source, written):
        """The result, and the sentences that the model was given."""
        read = []

        def write(sentence):
            read.append(sentence)
            return written

        engine = played_engine(write, self._manifest, self._tokenizer, retry=lambda _: written)
        return finished(Route([engine]).translate(source)), read


def is_masked(source, read):
    """A mask token is one of ours, or a number that the source does not have."""
    numbers, own = (Counter(re.findall(r"\d+", text)) for text in (read, source))
    return "⟦" in read or bool(numbers - own)


def is_changed(source, recorded, result):
    recorded, result = recorded.strip(), result.strip()
    if recorded == result:
        return False
    old, new = ENCLOSED.fullmatch(recorded), ENCLOSED.fullmatch(result)
    if old and new and old[1] == new[1]:
        return False
    source_marks, recorded_marks = (sum(map(text.count, MARKS)) for text in (source, recorded))
    if source_marks and source_marks % 2 == 0 and recorded_marks % 2:
        return re.sub(rf"[{MARKS}\s]", "", recorded) != re.sub(rf"[{MARKS}\s]", "", result)
    return True


def with_digit_changed(line, chooser):
    places = [place for place, character in enumerate(line) if character.isdecimal()]
    if not places:
        return None
    place = chooser.choice(places)
    value = unicodedata.digit(line[place])
    other = chooser.choice([digit for digit in range(10) if digit != value])
    return line[:place] + chr(ord(line[place]) - value + other) + line[place + 1 :]


def with_phrase_looped(line, chooser):
    starts = [word.start() for word in WORD.finditer(line)]
    size = chooser.randint(2, 4)
    if len(starts) <= size:
        return None
    first = chooser.randrange(len(starts) - size)
    start, end = starts[first], starts[first + size]
    return line[:start] + line[start:end] * chooser.randint(3, 5) + line[end:]


def cut_short(line, chooser):
    return line[: len(line) // 3]


DAMAGES = {"digit": with_digit_changed, "loop": with_phrase_looped, "cut": cut_short}


def directions(folder):
    """Each direction's name, model and usable lines, and how many it skipped."""
    for path in sorted(folder.glob("*.tsv*")):
        name = path.name.partition(".")[0]
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            pairs = [line.rstrip("\n").split("\t", 1) for line in file]
        model, usable, skipped = Replayer(*name.split("-", 1)), [], Counter()
        for source, recorded in pairs:
            result, read = model.play(source, recorded)
            if len(read) > 1:
                skipped["split"] += 1
            elif read and is_masked(source, read[0]):
                skipped["protected"] += 1
            else:
                usable.append((source, recorded, result))
        yield name, model, usable, skipped


def report_replay(folder, shows_lines):
    changes, warnings, all_skipped = [], [], Counter()
    click.echo("direction  lines  split  protected  changed  warned")
    for name, _, usable, skipped in directions(folder):
        changed = [line for line in usable if is_changed(*line[:2], line[2].text)]
        warned = [line for line in usable if line[2].warnings]
        changes.append(len(changed) / len(usable))
        warnings.append(len(warned) / len(usable))
        all_skipped += skipped
        click.echo(
            f"{name:9}{len(usable):7}{skipped['split']:7}{skipped['protected']:11}"
            f"{changes[-1]:9.1%}{warnings[-1]:8.1%}"
        )
        for label, lines in (("changed", changed), ("warned", warned)) if shows_lines else ():
            for source, recorded, result in lines:
                reasons = "; ".join(warning.message for warning in result.warnings)
                click.echo("\t".join([label, name, reasons, source, recorded, result.text]))
    click.echo(
        f"skipped {all_skipped['split']} lines that are several sentences, "
        f"and {all_skipped['protected']} with a protected span"
    )
    click.echo(
        f"changed {mean(changes):.1%}, at most {max(changes):.1%}; "
        f"warned {mean(warnings):.1%}, at most {max(warnings):.1%}"
    )


def report_damage(folder):
    chooser, flagged = random.Random(0), defaultdict(list)
    for name, model, usable, _ in directions(folder):
        source_language, target_language = name.split("-", 1)
        row = f"from {script(source_language)}"
        row = f"into {script(target_language)}" if source_language == "en" else row
        for source, recorded, _ in usable:
            for kind, damage in DAMAGES.items():
                if spoilt := damage(recorded, chooser):
                    flagged[row, kind].append(bool(model.play(source, spoilt)[0].warnings))
    click.echo(f"{'script':10}" + "".join(f"{kind:>8}" for kind in DAMAGES))
    for row in sorted({row for row, _ in flagged}):
        click.echo(f"{row:10}" + "".join(f"{mean(flagged[row, kind]):8.1%}" for kind in DAMAGES))
    click.echo(f"flagged at least {min(map(mean, flagged.values())):.1%}")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--damage", is_flag=True, help="Change a digit, loop a phrase, or cut two thirds.")
@click.option("--lines", is_flag=True, help="Also print each line that is changed or warned of.")
def main(folder, damage, lines):
    if damage:
        report_damage(folder)
    else:
        report_replay(folder, lines)


if __name__ == "__main__":
    main()
