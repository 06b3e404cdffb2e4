"""Classification of the referent of a spoken name, which is written as @."""

import pytest

from repere.spoken.reference_patterns import classify_reference

TEXTS_BY_REFERENT = {
    "speaker": [
        "Good evening, I'm @.",
        "This is @, reporting from Cairo.",
        "The vote is on Friday. @, BBC News, Leeds.",
        "Bonsoir, je suis @ et voici les titres.",
        "Je m’appelle @.",
    ],
    "next": [
        "I am joined by @.",
        "We're joined now by the mayor of Leeds, @.",
        "With me now is @.",
        "Our correspondent @ reports.",
        "@ has the story.",
        "Let's go live to @.",
        "Good morning, @.",
        "@, what happens next?",
        "@, thank you for joining us.",
        "Un reportage de @.",
        "Les précisions d'@.",
        "On retrouve tout de suite notre envoyée spéciale @.",
        "Bonsoir @, vous êtes ministre.",
        "Mon invité ce soir est @.",
    ],
    "previous": [
        "Thank you very much, @.",
        "@, thank you.",
        "That was @.",
        "Merci beaucoup @.",
        "C'était @.",
    ],
    "absent": [
        "Last night @ called the plan a mistake.",
        "I am @'s lawyer.",
        "The minister was joined by @.",
        "She said I am @.",
        "Later I am joined by @.",
        "@ reports that sales fell.",
        "The win came thanks to @ and his team.",
        "Selon @, la réforme est morte.",
        "Demain nous recevons @.",
    ],
}


@pytest.mark.parametrize(
    ("referent", "text"),
    [(referent, text) for referent, texts in TEXTS_BY_REFERENT.items() for text in texts],
)
def test_context_determines_the_referent(referent, text):
    assert classify_reference(*text.split("@")) == referent
