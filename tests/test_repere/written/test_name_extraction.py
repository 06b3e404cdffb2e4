"""`find_names` extracts the people that a caption introduces, and nothing from other text."""

import pytest

from repere import find_names
from repere.written.name_extraction import get_default_extractor


@pytest.mark.parametrize(
    ("caption", "expected_names"),
    [
        ("MARTHA QUINLAN\nHarbour pilot", ["Martha Quinlan"]),
        ("Sen. TOM McALLISTER (R)\nOhio", ["Tom McAllister"]),
        ("Rep. Mary O'Neil D-Texas", ["Mary O'Neil"]),
        ("Maj. Gen. Alan T. Reeve, Jr.", ["Alan T. Reeve"]),
        ("Dr.Samira Haddad, Ph.D.", ["Samira Haddad"]),
        ("Prime Minister Edward Lindley", ["Edward Lindley"]),
        ("Hélène LE GALL\nMaire de Brest", ["Hélène Le Gall"]),
        ("He\u0301le\u0300ne Roux", ["Hélène Roux"]),
        ("PIETER VAN DER MEULEN", ["Pieter van der Meulen"]),
        ("Jean-Luc de La Tour, avocat", ["Jean-Luc de La Tour"]),
        ("Omar al-Rashid | Translator", ["Omar al-Rashid"]),
        ("LUCY HARGREAVES Senior Editor", ["Lucy Hargreaves"]),
        ("Lucy Hargreaves I Filmmaker", ["Lucy Hargreaves"]),
        ("Lucy Hargreaves Labour MP", ["Lucy Hargreaves"]),
        ("Reporter: Amy Chen", ["Amy Chen"]),
        ("MarieDURAND", ["Marie Durand"]),
        ("Jean-Luc\nMARTIN\nBoulanger", ["Jean-Luc Martin"]),
        ("Mike Farmer", ["Mike Farmer"]),
        ("Rose White\nNurse", ["Rose White"]),
        ("Stephanie\nNursery teacher", ["Stephanie"]),
        ("Marie, 34 ans", ["Marie"]),
        ("EMILIA VIRTANEN & MIKKO LAINE\nStudents", ["Emilia Virtanen", "Mikko Laine"]),
        ("Paul Girard et Anne Morel", ["Paul Girard", "Anne Morel"]),
        ("Ann and Tom Baker", ["Ann Baker", "Tom Baker"]),
        ("Evening Edition\nPeter Novak\nGeorge Mason University", ["Peter Novak"]),
        ("NEW QUESTIONS OVER CITY SHOOTING\nPeter Novak | Lawyer", ["Peter Novak"]),
        ("Jeremy Hunt\nChancellor", ["Jeremy Hunt"]),
        ("Rep. Ed Case (D)", ["Ed Case"]),
        ("Christopher Guest", ["Christopher Guest"]),
        ("Außenministerin Dänemark\nMette Lindqvist", ["Mette Lindqvist"]),
        ("Katrin Vogt, SPD\nInnenpolitische Sprecherin", ["Katrin Vogt"]),
        ("Kanzler Scholz", ["Scholz"]),
        ("Lucía Ortega Marín\nAlcaldesa de Teruel", ["Lucía Ortega Marín"]),
        ("JOÃO DOS SANTOS\nmorador", ["João dos Santos"]),
        ("Sindaco di Parma | Giulio Ferrante", ["Giulio Ferrante"]),
        ("JD VANCE\nU.S. SENATOR", ["JD Vance"]),
        ("CB COTTON | CORRESPONDENT", ["CB Cotton"]),
        ("DR. SAM\nMcCOWN", ["Sam McCown"]),
        ("Maria Fernanda\nCastellanos Ruiz\nEconomist", ["Maria Fernanda Castellanos Ruiz"]),
        ("Nora Whitfield | 10:00:03:12", ["Nora Whitfield"]),
        ("Nora Whitfield 10:00:03:12", ["Nora Whitfield"]),
        ("heute | Pavel Novotný\nAußenminister Tschechien", ["Pavel Novotný"]),
        ("ТАМАРА МАКАРОВА\nкорреспондент", ["Тамара Макарова"]),
        ("ΜΑΡΙΑ ΑΝΤΩΝΙΟΥ\nΔημοσιογράφος", ["Μαρια Αντωνιου"]),
        ("Nguyễn Thị Hồng\nReporter", ["Nguyễn Thị Hồng"]),
        ("최민정 기자", ["최민정"]),
        ("记者 王小明", ["王小明"]),
        ("山田 太郎さん\n弁護士", ["山田 太郎"]),
    ],
)
def test_introduced_names_are_extracted_in_reading_order(caption, expected_names):
    assert find_names(caption.split("\n")) == expected_names


@pytest.mark.parametrize(
    "caption",
    [
        *("Head Teacher", "Directrice de l'hôpital", "Farmer, North Valley", "Chief Executive"),
        *(
            "Austin, Texas",
            "SAINT-MALO",
            "Victoria Falls",
            "Buenos Aires",
            "George Washington Bridge",
            "Paris",
        ),
        *(
            "CHANNEL 4 NEWS",
            "Morgan Stanley",
            "Johnson & Johnson",
            "19:04:55",
            "Housing Crisis",
            "Grève Générale",
        ),
        *("Tributes paid to Peter Novak", "PETER NOVAK STEPS DOWN", "PETER NOVAK VIDEO", "MEET PETER NOVAK"),
        *("PETER NOVAK LAWYER SPEAKS OUT", 'Peter Novak: "I will fight on"', "Who is Peter Novak?"),
        *("Police seek\nPeter Novak", "PETER NOVAK\narrested in Leeds", "Peter Novak\n1931-2016"),
        *("Mother of\nPeter Novak", "Photo: Peter Novak", "Directed by\nPeter Novak", "Peter Novak's Diner"),
        *("Außenminister Tschechien", "Putins Krieg", "Genie Civil", "Sai", "Thank you, Martin Oakley."),
        *("Merci, Claire Dubois.", "Pedro Salinas anuncia su dimisión", "Il caso Marco Bellini"),
        *("Kamera: Jens Richter\nSchnitt: Anna Weber", "J. Morel / P. Garnier / L. Petit", "Jornal da Noite"),
        *("Главные новости", "뉴스특보", "영상취재 최민정", "天气预报"),
        *("", " \n", "&", "(", "A. " * 900, "=SUM(A1)", "<script>"),
    ],
)
def test_text_that_introduces_nobody_has_no_names(caption):
    assert find_names(caption.split("\n")) == []


@pytest.mark.parametrize(
    ("caption", "expected_roles"),
    [
        ("Katrin Vogt, SPD | 19:04\nInnenministerin", [("SPD", "Innenministerin")]),
        ("Sen. TOM McALLISTER (R)\nBudget Committee", [("R", "Budget Committee")]),
        ("Maire de Brest\nHélène LE GALL", [("Maire de Brest",)]),
        ("Amy Chen | Peter Novak\nReporter | Lawyer", [("Reporter",), ("Lawyer",)]),
        ("Amy Chen & Peter Novak\nStudents", [("Students",), ("Students",)]),
        ("Peter Novak", [()]),
    ],
)
def test_each_name_has_its_roles_as_written(caption, expected_roles):
    names = get_default_extractor().extract_names(caption.split("\n"))
    assert [name.roles for name in names] == expected_roles


def test_line_indices_refer_to_the_input_lines():
    lines = ["", "LIVE", " ", "Jean-Luc", "MARTIN", "Boulanger"]
    (name,) = get_default_extractor().extract_names(lines)
    assert (name.name, name.line_indices) == ("Jean-Luc Martin", range(3, 5))
    assert 0.5 <= name.probability < 1


def test_batch_results_equal_single_results():
    captions = [["Amy Chen", "Reporter"], [], ["Housing Crisis"], ["Peter Novak"], ["Amy Chen", "Reporter"]]
    results = get_default_extractor().extract_batch(captions)
    assert [[name.name for name in names] for names in results] == list(map(find_names, captions))
