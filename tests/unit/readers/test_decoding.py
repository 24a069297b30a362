"""Bytes become the right text, or the file is held."""

import pytest

from docweir.errors import Hold
from docweir.readers.text import decode


def texts(extraction):
    return [block.text for block in extraction.blocks]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("Walnüsse kosten 6 €, it’s “fine”.", name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(("一月の朝市は干し柿を並べます。", name) for name in ("utf-8", "utf-16", "cp932")),
        ("Привет, как дела у вас?", "cp1251"),
        ("25°C", "utf-8"),
        ("a ~{ab~} +AGE- b", "ascii"),
        pytest.param("plain " * 50_000 + "naïve café", "cp1252", id="late-accent"),
    ],
)
def test_text_reads_the_same_in_any_usual_encoding(read, text, encoding):
    assert texts(read("a.py", text.encode(encoding))) == [text]


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("café".encode() + b"\x92s", "café’s"),
        ("\ufeffПривет".encode() + b"\xa0!", "Привет\xa0!"),
        ("Done 😀 it".encode() + b"\x92s fine", "Done 😀 it’s fine"),
        ("東京の会議".encode() + b"\x85", "東京の会議…"),
        (
            "Die Größe der Tür für die Küche ist zu prüfen. ".encode("cp1252") + "Grüß".encode(),
            "Die Größe der Tür für die Küche ist zu prüfen. Grüß",
        ),
    ],
)
def test_utf8_and_windows_bytes_in_one_file_both_read_right(read, data, text):
    assert texts(read("a.py", data)) == [text]


def test_a_line_of_turkish_is_not_read_as_icelandic(held):
    assert held("a.txt", "Düzenin genişliği".encode("cp1254")).code == "unknown-encoding"


@pytest.mark.parametrize(("text", "charset"), [("Łódź", "iso-8859-2"), ("5 €", "iso-8859-15"), ("東京", "shift_jis")])
def test_a_page_is_read_in_the_charset_that_it_declares(read, text, charset):
    assert texts(read("a.html", f'<meta charset="{charset}"><p>{text}'.encode(charset))) == [text]


@pytest.mark.parametrize(
    ("charset", "body", "text"),
    [
        ("iso-8859-1", b"it\x92s \xa35", "it’s £5"),
        ("gb2312", "朱镕基".encode("gbk"), "朱镕基"),
        ("windows-874", "สวัสดี".encode("cp874"), "สวัสดี"),
        ("x-unknown", b"hello", "hello"),
        ("utf-8", "Größe".encode() + b"\x92", "Größe’"),
    ],
)
def test_mail_is_read_as_mail_programs_read_its_charset(read, charset, body, text):
    head = f"From: a@example.com, <\nContent-Type: text/plain; charset={charset}\n\n"
    assert texts(read("a.eml", head.encode() + body)) == ["From: a@example.com, <", text]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Nepavyko įkelti failo su duomenimis", "cp1257"),
        ("id;sign;amount\n" + "7;3 × 4;120\n8;Smith;95\n" * 10, "cp1252"),
        ("core.fsyncMethod = batch 不支持本平台", "gbk"),
        ("WiiWare 捆绑包", "gbk"),
        ("id;text;amount\n0;Ar naudoti HTTP tarpinį serverį visiems protokolams.;", "cp1257"),
        ("NIEPRAWIDŁOWA SEKCJA", "cp1250"),
        ("このプロセッサはラージページをサポートしていません", "cp932"),
        ("Kısıtlı yazılımlar", "cp1254"),
        ("timestamptzの範囲外です", "cp932"),
        ("[NEZNÁMÝ]", "cp1250"),
        ("ĮSPĖJIMAS", "cp1257"),
        ("画像", "cp932"),
        ("Perkelti į darbo sritį", "cp1257"),
    ],
)
def test_text_with_few_telling_letters_is_never_misread(read, text, encoding):
    try:
        assert texts(read("a.py", text.encode(encoding))) == [text.strip()]
    except Hold as hold:
        assert "encoding" in hold.reason


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Müller Smith José Jones Brown Taylor", "cp1252"),
        ("café Smith Smith Smith Smith Smith", "cp1252"),
        ("zamówienie zostało wysłane płatność przyjęta towar jest dostępny można odebrać w sklepie", "cp1250"),
        ("заказ отправлен оплата получена товар доставлен", "cp1251"),
    ],
)
def test_a_table_of_mostly_figures_reads_in_its_code_page(read, words, encoding):
    cells = words.split() * 5
    lines = [f"{number};2026-03-14;{cell};{number * 7919},50" for number, cell in enumerate(cells)]
    (table,) = read("a.csv", "\n".join(["id;date;name;amount", *lines]).encode(encoding)).blocks
    assert [row[2] for row in table.rows[1:]] == cells


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Referencia hacia atrás inválida", "cp1252"),
        ("l'agrégat n'est pas implémenté", "cp1252"),
        ("delivery;José;the;£5", "cp1252"),
        ("Müller ½", "cp1252"),
        ("wygeneruj statystyki różnic o podanej szerokości", "cp1250"),
        ("Требует действия", "cp1251"),
        ("Μέγεθος ομάδων", "cp1253"),
        ("Er sagte „groß“ und ging", "cp1252"),
        ('"9"は"PR"の前になければなりません;4176\n1;xgettext は検索するキーワードがなければ動きません', "cp932"),
        ("CAFÉ’S menu costs £5", "cp1252"),
        ("Aucune autre section à atteindre", "cp1252"),
        ("Genève", "cp1252"),
        ("氏名,金額\n山田太郎,100", "cp932"),
    ],
)
def test_one_line_reads_right_when_only_one_reading_is_likely(read, text, encoding):
    assert texts(read("a.py", text.encode(encoding))) == [text]


@pytest.mark.parametrize(
    ("text", "encoding"), [("Vybraný odkaz", "cp1250"), ("TIOCSCTTY 失敗", "big5"), ("Slack 空间共计：", "gbk")]
)
def test_one_word_in_another_code_page_is_not_enough(held, text, encoding):
    assert "words do not show" in held("a.txt", text.encode(encoding)).reason


def test_a_stray_byte_is_read_even_if_no_code_page_fits_the_file(read):
    assert texts(read("a.py", "Ро".encode() + b"\xb0" + "зширений".encode())) == ["Ро°зширений"]


def test_two_encodings_that_fit_equally_well_hold_the_file(held):
    text = "Η παράδοση των προϊόντων γίνεται μέσα σε τρεις εργάσιμες ημέρες: 5Ά1"
    assert held("a.txt", text.encode("cp1253")).code == "unknown-encoding"


def test_a_page_that_declares_its_charset_wrongly_is_read_as_utf8(read):
    data = '<meta charset="iso-8859-1"><p>Größe für'.encode() + b"\x92s"
    assert texts(read("a.html", data)) == ["Größe für’s"]


def table_with(cell):
    """Return a CSV file that is plain ASCII, except for one cell."""
    rows = [f"{number},Customer {number},London,{number * 3}.50" for number in range(30)]
    return "\n".join(["id,name,city,amount", *rows, f"99,{cell},Leeds,4"])


@pytest.mark.parametrize(
    ("cell", "encoding"),
    [
        *((cell, "cp1252") for cell in ("28 m³", "£5", "1\xa0200 €", "5 µg", "20ºC", "O’Brien", "Acme®", "Ø12")),
        *((cell, "cp1252") for cell in ("Þór Guðmundsson", "Søren Kjær", "São Paulo", "MUÑOZ", "naïve", "Škoda")),
        ("Иван Петров Москва", "cp1251"),
    ],
)
def test_a_table_with_one_sign_or_name_reads_right(cell, encoding):
    assert decode(table_with(cell).encode(encoding)) == table_with(cell)


def test_prices_in_zloty_are_not_read_as_cubes():
    text = "sku;price\n" + "".join(f"A{number};{number},50 zł\n" for number in range(30))
    assert decode(text.encode("cp1250")) == text


@pytest.mark.parametrize(
    ("cell", "encoding"),
    [
        *(("2900円", "cp932"), ("₪40", "cp1255"), ("€40", "cp1251"), ("№ 4", "cp1251"), ("€40", "iso8859-15")),
        *(("Michał Poznań", "cp1250"), ("Gergő Pécs", "cp1250"), ("Horvatić", "cp1250"), ("40 Kč", "cp1250")),
        ("Jiří Dvořák Plzeň", "cp1250"),
        *(("דוד כהן", "cp1255"), ("Niğde", "cp1254"), ("Jürgen Köln", "cp850"), ("José Müller", "mac_roman")),
    ],
)
def test_a_table_with_one_sign_or_name_is_never_misread(cell, encoding):
    try:
        assert decode(table_with(cell).encode(encoding)) == table_with(cell)
    except Hold as hold:
        assert hold.code == "unknown-encoding"


@pytest.mark.parametrize("encoding", ["cp850", "mac_roman"])
def test_dos_and_mac_text_reads_right(encoding):
    text = "Die Gebühr für März beträgt 40 Euro. Größere Änderungen müssen schriftlich bestätigt werden."
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(("new_lines", "old_lines"), [(1, 1), (30, 1), (1, 30)])
@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("Оплата производится ежемесячно.", "cp1251"),
        ("Η πληρωμή γίνεται κάθε μήνα.", "cp1253"),
        ("支払いは毎月五日までです。", "cp932"),
        ("请在每月五日前付款。", "gbk"),
        ("Opłata za usługę wynosi 40 zł.", "cp1250"),
        ("A befizetés határideje kedd, a nyitvatartási idő hosszabb.", "cp1250"),
    ],
)
def test_utf8_with_lines_in_another_code_page_is_held(held, line, encoding, new_lines, old_lines):
    data = f"{line}\n".encode() * new_lines + f"{line}\n".encode(encoding) * old_lines
    assert "mixes UTF-8" in held("a.txt", data).reason


def test_one_appended_letter_of_the_texts_own_language_is_no_stray_byte(held):
    assert "mixes UTF-8" in held("a.txt", "Opłata\n".encode() + "Wyświetla".encode("cp1250")).reason


def test_an_appended_chinese_word_that_is_almost_valid_utf8_is_held(held):
    assert "mixes UTF-8" in held("a.txt", "正在終止連線\n".encode() + "VALUES 敘述".encode("big5")).reason


def test_a_word_that_is_valid_utf8_by_chance_does_not_hold_a_text():
    text = "Ця дія потребує підтвердження користувача.\nНі\nПеревірте налаштування та повторіть спробу."
    assert decode(text.encode("cp1251")) == text
