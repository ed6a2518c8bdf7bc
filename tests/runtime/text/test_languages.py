"""The text layer leaves alone what a model wrote rightly, in any script."""

import gzip
from pathlib import Path

import pytest
import sentencepiece
from tests.runtime.text.test_text import kinds

from beamlet.bundle import TokenizerSpec
from beamlet.engine.tokenizers import SENTENCEPIECE, load_tokenizer, make_tokenizer
from beamlet.languages.conventions import quotation_marks
from beamlet.models.store import open_bundle
from beamlet.text.numbers import changed_numbers


@pytest.fixture(scope="module")
def play(through):
    """A model that reads every character, and writes the given sentences in turn."""
    tokenizer = load_tokenizer(open_bundle(None))
    tokenizer.reads = lambda text: True

    def translate(languages, source, *written):
        answers = dict(zip(translate.seen(languages, source), written, strict=True))
        return through(answers.get, source, roomy, languages=languages, tokenizer=tokenizer)

    roomy = through.with_sentence_length(1000)
    translate.seen = lambda languages, source: through.seen(
        source, languages=languages, tokenizer=tokenizer, manifest=roomy
    )
    return translate


@pytest.mark.parametrize(
    ("languages", "source", "written"),
    [
        ("zh en", "他在BBC工作。", "He works at the BBC."),
        ("he en", "היא עובדת בחברת IBM.", "She works at IBM."),
        ("en fr", "The old START treaty has ended.", "L'ancien traité START a pris fin."),
        ("en fr", 'She said "never" to him.', "Elle lui a dit « jamais »."),
        ("en ru", "He plays for Arsenal.", "Он играет за «Арсенал»."),
        ("lt en", "Jis dirba „Google“ įmonėje.", "He works at Google."),
        ("en ja", 'He read "Dune" twice.', "彼は『デューン』を二度読んだ。"),
        ("en he", "The army is large.", 'צה"ל הוא גדול.'),
        ("en ko", "It takes 10-20 days.", "10~20일 걸립니다."),
        ("en tr", "Prices fell by 30%.", "Fiyatlar %30 düştü."),
        ("tr en", "Fiyatlar %30 düştü.", "Prices fell by 30%."),
        ("en fr", "It costs US$20 there.", "Cela coûte 20 $US là-bas."),
        ("en id", "Books", "Buku-buku"),
        ("en hi", "Slowly", "धीरे धीरे"),
        ("en zh", "Thanks", "谢谢"),
        ("en zh", "Well, I do not know", "嗯......我不知道"),
        ("en ko", "The weather will be very cold tomorrow.", "내일은 매우 춥습니다."),
        ("en ja", "The train leaves at 8:45.", "列車は8時45分に出ます。"),
        ("en zh", "About 40,000 people came in March.", "3月约有4万人前来。"),
        ("ko en", "관객은 2만 5천 명이었다.", "There were 25,000 spectators."),
        ("en fa", "It has 12 rooms.", "۱۲ اتاق دارد."),
        ("en pl", "It was built in the 19th century.", "Zbudowano go w XIX wieku."),
        ("en fi", "He has 3 dogs.", "Hänellä on kolme koiraa."),
    ],
)
def test_a_right_translation_is_neither_changed_nor_flagged(play, languages, source, written):
    result = play(languages, source, written)
    assert (result.text, result.warnings) == (written, ())


@pytest.mark.parametrize(
    ("languages", "source", "written", "expected"),
    [
        ("en tr", "DELETE IT", ["Bunu silin"], "BUNU SİLİN"),
        ("en el", "GO HOME", ["Πήγαινε σπίτι"], "ΠΗΓΑΙΝΕ ΣΠΙΤΙ"),
        ("en bn", "You have %d letters", ["আপনার ২৭টি চিঠি আছে"], "আপনার %dটি চিঠি আছে"),
        ("en ko", "{name} has %d cats", ["⟦0⟧은 고양이 27마리"], "{name}은 고양이 %d마리"),
        ("ko en", "파일 %d개 삭제", ["Delete 27 files"], "Delete %d files"),
        ("en zh", "Come in. Sit down.", ["请进。", "请坐。"], "请进。请坐。"),
        ("en th", "Come in. Sit down.", ["เข้ามา", "นั่งลง"], "เข้ามา นั่งลง"),
        ("zh en", "请进。<b>请坐。</b>", ["Come in.", "Sit."], "Come in. <b>Sit.</b>"),
        ("zh en", "请进。（请坐。）好。", ["Enter.", "Sit.", "Good."], "Enter. (Sit.) Good."),
        ("en de", '"Come in."', ["Komm rein."], "„Komm rein.“"),
        ("en fr", '"Come in."', ["Entrez."], "«\u00a0Entrez.\u00a0»"),
        ("en ja", '"Come in."', ["どうぞ。"], "「どうぞ。」"),
        ("fr en", "« Entrez. »", ["Come in."], "“Come in.”"),
        ("en fr", '"Come in."', ["« Entrez »."], "« Entrez »."),
        (
            "en ru",
            'Tom said: "Go. Now."',
            ["Tom сказал: иди.", "Живо."],
            "Tom сказал: «иди. Живо.»",
        ),
        ("en de", 'I read "Emma" now.', ["Ich lese „Emma jetzt."], "Ich lese „Emma“ jetzt."),
        ("en de", 'Say "no". "Yes."', ["Sag »nein«.", "Ja."], "Sag »nein«. »Ja.«"),
    ],
)
def test_what_is_added_follows_the_target_language(play, languages, source, written, expected):
    result = play(languages, source, *written)
    assert (result.text, result.warnings) == (expected, ())


@pytest.mark.parametrize(
    ("languages", "sentences"),
    [
        ("de en", ["Er kam am 3. Mai an. ", "Dann ging er."]),
        ("fr en", ["Il en a 18. ", "Puis il part."]),
        ("th en", ["เขาเกิดในปี พ.ศ. 2500"]),
        ("hi en", ["डॉ. शर्मा आए। ", "वे गए।"]),
        ("zh en", ["请进。", "5个人来了。"]),
        ("ja en", ["「行こう。」と彼は言った。"]),
    ],
)
def test_sentences_end_where_their_language_ends_them(play, languages, sentences):
    assert play.seen(languages, "".join(sentences)) == [each.strip() for each in sentences]


@pytest.mark.parametrize(
    ("languages", "source", "written", "kind"),
    [
        ("en ja", "The train leaves at 8:45.", "列車は8時55分に出ます。", "digits"),
        ("en bn", "It has 12 rooms.", "এতে ১৩টি ঘর আছে।", "digits"),
        ("en zh", "I bought a book.", "我买了一本书一本书一本书一本书。", "loop"),
        ("en th", "I bought a book.", "ฉันซื้อหนังสือหนังสือหนังสือหนังสือ", "loop"),
        ("en ko", "The weather will be very cold in the mountains tomorrow.", "내일은", "short"),
    ],
)
def test_faults_are_flagged_in_any_script(play, languages, source, written, kind):
    assert kinds(play(languages, source, written)) == [kind]


def test_a_magnitude_does_not_excuse_other_digits():
    assert changed_numbers("40,000 people", "5万人", ("en", "zh")) == ["40,000", "5"]


@pytest.mark.parametrize(
    ("language", "marks"),
    [("pt-BR", "“”"), ("pt-PT", "«»"), ("zh", "“”"), ("zh-TW", "「」"), ("de-AT", "„“")],
)
def test_quotation_marks_follow_region_and_script(language, marks):
    assert "".join(quotation_marks(language)) == marks


def vocabulary(tmp_path, lines, **settings):
    prefix = tmp_path / "pieces"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_prefix=prefix,
        vocab_size=400,
        hard_vocab_limit=False,
        minloglevel=2,
        **settings,
    )
    files = {SENTENCEPIECE: prefix.with_suffix(".model").read_bytes()}
    return make_tokenizer(TokenizerSpec("sentencepiece"), files)


def test_an_unknown_letter_does_not_keep_its_word_from_the_model(through, tmp_path):
    lines = ["él vio un pinguino - que es de Dora.", "Que es? Un ave, y rica, con kiwi."] * 9
    options = {"languages": "es en", "tokenizer": vocabulary(tmp_path, lines)}
    assert through.seen("Él vio un pingüino — de Dvořák.", **options) == [
        "él vio un pinguino - de ⟦0⟧."
    ]
    assert through.seen("¿Que es?", **options) == ["Que es?"]
    result = through(lambda _: "A pinguino - yes.", "Un pingüino — rico.", **options)
    assert result.text == "A pingüino — yes."


def test_a_model_reads_the_letters_that_it_has_only_bytes_for(through, tmp_path):
    tokenizer = vocabulary(tmp_path, ["我看见了一只鸟。"] * 9, byte_fallback=True)
    read = through.seen("我看见了一只鹈鹕。", languages="zh en", tokenizer=tokenizer)
    assert read == ["我看见了一只鹈鹕。"]


def test_a_text_of_nothing_but_quotation_marks_is_left(through):
    assert through(str.upper, '"' * 20_000).text == '"' * 20_000


def test_an_ordinal_that_opens_a_sentence_is_no_list_marker(through):
    assert through.seen("19. sayfada yazar.", languages="tr en") == ["19. sayfada yazar."]


def test_several_sentences_keep_their_last_stop_though_the_source_has_none(through):
    written = "It rains. We stay."
    assert through(lambda _: written, "fon tok rao yu ban", languages="th en").text == written


REAL = Path(__file__).parents[4] / "shared" / "data" / "firefox" / "real"


@pytest.mark.skipif(not REAL.exists(), reason="needs Mozilla's vocabularies")
@pytest.mark.parametrize(
    ("name", "languages", "text", "words"),
    [
        ("vocab.esen", "es en", "¿Vio la cigüeña un ñandú?", ["cig", "and"]),
        ("vocab.ruen", "ru en", "Киев — большой город.", ["Киев", "город"]),
        ("byte-fallback.zhen", "zh en", "他喜欢饕餮的故事。", ["饕餮"]),
    ],
)
def test_a_real_vocabulary_reads_the_whole_sentence(through, name, languages, text, words):
    files = {SENTENCEPIECE: gzip.decompress((REAL / f"{name}.spm.gz").read_bytes())}
    tokenizer = make_tokenizer(TokenizerSpec("sentencepiece"), files)
    options = {"manifest": through.with_sentence_length(128), "tokenizer": tokenizer}
    (read,) = through.seen(text, languages=languages, **options)
    assert all(word in read for word in words)
    assert tokenizer.unknown_id not in tokenizer.encode_source(read)
