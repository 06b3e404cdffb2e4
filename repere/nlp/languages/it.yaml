# Italian. The keys are documented in language_cues.py.
titles: [sig, sig.ra, signor, signore, signora, dott, dott.ssa, dottor, dottore, dottoressa, prof, professor, professore, professoressa, onorevole]
lower_case_titles: [don]
roles: corrispondente|inviat[oa]|giornalista|collega|ospite|espert[oa]
determiners: (?:il |la )?nostr[oa]|il|la
prepositions: di|del|della|per|su|contro|con
relative_pronouns: che|cui|dove
subordinators: quando|perché|prima|per (?:parlare|commentare)|lui|lei
conjunctions: e|ma|poi
postponements: domani|più tardi|[tf]ra poco|dopo la (?:pausa|pubblicità)|la prossima settimana
macros:
  adverbial: (?:(?:ora|adesso|subito|oggi|stasera|qui|in diretta|in studio|da [\w ]{2,20}?),? ){0,3}
  thanks: 'grazie(?: mille| tante| molte)?(?: a te| a lei)?'
  greeting: '(?:ciao|buon ?giorno|buona ?sera|buon pomeriggio|benvenut[oa]|bentrovat[oa])(?: a te| a lei| a)?'
absent:
  - \b(?:ha detto|dice|ha scritto)[,:]? (?:io )?sono @
  - \bnon mi chiamo @
speaker:
  # `sono` is also "they are", as in a list of names.
  - (?:<clause_start>|\bio )sono (?:il |la )?<title>@(?! ed? (?!quest[oa]|vi\b|sono\b|oggi\b))
  - \b(?:mi chiamo|il mio nome è) <title>@
previous:
  # `grazie a` is also "owing to", so the sentence must end or go on to the reason for the thanks.
  - <thanks>[,.!]? <person>(?:<clause_end>| per\b)
  - <sentence_start><thanks> a(?:l|lla)? <person>(?:[.!]|$| per (?:quest|l'|il|gli|essere))
  - <sentence_start><person>,? <thanks>\b(?! (?:a|al|alla|ai|agli|alle)\b| (?:per|di) essere)
  - \b(?:ringrazio|ringraziamo) <person>
next:
  - \b(?:con (?:me|noi) <adverbial>(?:c'è|abbiamo)|(?:è|abbiamo|c'è) <adverbial>con (?:me|noi)|in collegamento <adverbial>(?:c'è|abbiamo)),? <adverbial><apposition>@
  - '@,? (?:è <adverbial>(?:con (?:me|noi)|in collegamento)|è (?:il|la) (?:nostr[oa]|mi[oa]) ospite)\b'
  - \b(?:nostr[oa]|mi[oa]) ospite (?:di )?<adverbial>è <apposition>@
  - \b(?:diamo il benvenuto|(?:la )?linea|la parola) a(?:l|lla|d)? <person>
  - \b(?:ci colleghiamo|colleghiamoci|ne parliamo) <adverbial>con <person>
  - <sentence_start>(?:sentiamo|ce ne parla|ci racconta tutto) <adverbial><person>
  - \b(?:il|nel) servizio (?:è )?(?:di|del|della) <person>(?:[.!]|$| (?:da|e)\b)
addressed:
  - <greeting>,? <person><clause_end>
  - <sentence_start><person>,? (?:<greeting>\b|<thanks> (?:per|di) essere|a te<clause_end>)
  - <sentence_start><person>, (?:cosa|che cosa|come|qual|quali|perché)\b[^.!]*\?
