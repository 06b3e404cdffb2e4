"""Tests of name normalisation and comparison."""

from repere.core.names import get_name_key, is_anonymous, is_full_name, is_ocr_variant, is_valid_name


def test_cluster_labels_are_anonymous_and_similar_names_are_not():
    assert all(map(is_anonymous, ["Inconnu_001", "Unknown", "speaker#3", "head#1", "MS12", "SPEAKER_00"]))
    assert not any(map(is_anonymous, ["Headley_Smith", "Ms_Lee", "KADER"]))


def test_name_keys_drop_latin_accents_and_keep_the_marks_of_other_scripts():
    assert get_name_key("Søren Łącki-Weiß") == get_name_key("SOREN_LACKI_WEISS")
    assert get_name_key("राम") != get_name_key("रीमा")
    assert get_name_key("王伟") != get_name_key("王芳")


def test_ocr_errors_are_variants_and_distinct_short_names_are_not():
    assert is_ocr_variant("Arnaud Montebourg", "Arnaud MDNTEBDURG")
    assert is_ocr_variant("Ian Li", "lan Li")
    assert not is_ocr_variant("Ian Li", "Jan Li")
    assert not is_ocr_variant("Irene Benali", "Irene Marchand")


def test_full_names_need_no_space_in_unspaced_scripts():
    assert all(map(is_full_name, ["Ana Ruiz", "Ana_RUIZ", "Тамара Макарова", "최민정", "王伟", "山田 太郎"]))
    assert not any(map(is_full_name, ["Ana", "Тамара", "王", "김", ""]))


def test_korean_names_that_differ_in_one_syllable_are_not_variants():
    assert not is_ocr_variant("김민정", "김민성")


def test_names_of_other_scripts_are_valid_and_compare_without_case():
    assert all(map(is_valid_name, ["Тамара Макарова", "최민정", "王伟", "Nguyễn Thị Hồng"]))
    assert get_name_key("ΝΙΚΟΣ ΑΝΤΩΝΙΟΥ") == get_name_key("Νίκος Αντωνίου")
    assert get_name_key("Đặng Thị Hồng") == get_name_key("DANG THI HONG")
