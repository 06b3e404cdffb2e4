"""Person names as text: named-entity recognition, phonetic matching, word lists and transcripts."""
