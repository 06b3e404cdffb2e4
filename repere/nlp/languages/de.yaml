# German. The keys are documented in language_cues.py.
capitalises_nouns: true
titles: [herr, herrn, frau, dr, doktor, prof, professor, professorin]
roles: >-
  [\w-]*(?:korrespondent|reporter|redakteur|journalist|minister|kanzler|präsident|bürgermeister|sprecher|wissenschaftler|moderator|trainer|chef)(?:in|en)?|[\w-]*(?:kolleg|expert)(?:e|en|in)|(?:studio)?gast
determiners: unser(?:e[mnr]?)?|mein(?:e[mnr]?)?|de[mnr]|die
prepositions: von|für|über|gegen|mit
relative_pronouns: (?<=, )(?:der|die|den|dem|dessen|deren)|wo
subordinators: weil|bevor|dass|er|sie
conjunctions: und|aber|dann
postponements: (?<!guten )(?<!heute )(?<!am )morgen|später|nachher|nach der (?:pause|werbung)|nächste woche
macros:
  adverbial: '(?:(?:jetzt|nun|live|hier|heute(?: abend| morgen)?|im studio|am telefon|(?:aus|in|nach) [\w-]{2,20}),? ){0,3}'
  thanks: '(?:danke(?: ?schön| sehr)?|(?:vielen|herzlichen|besten|schönen) dank)(?: ihnen| dir)?(?: nach [\w-]+| für (?:das|diese|ihre|die) \w+)?'
  greeting: '(?:hallo|guten (?:morgen|tag|abend)|(?:herzlich )?willkommen)(?: nach [\w-]+)?'
absent:
  - \b(?:sagte|sagt|schrieb)[,:]? ich bin @
  - \bich bin @ (?:\w+ ){0,2}(?:dankbar|begegnet|gefolgt)\b
speaker:
  - '\b(?:ich bin|ich heiße|mein name ist|am mikrofon(?: ist)?,?) <title>@'
previous:
  - <thanks>[,.!]? (?:an )?<person>(?:<clause_end>| (?:für|nach|in)\b)
  - <sentence_start><person>,? (?:in [\w ]{2,20}, )?<thanks>\b(?!,? dass)
  - <sentence_start>(?:das war|so ?weit) <person>
next:
  - \b(?:(?:bei (?:mir|uns)|zu gast|zugeschaltet|im studio) <adverbial>ist|(?:mein|unser) gast <adverbial>ist) (?:uns |mir )?<apposition>@
  - '@,? ist <adverbial>(?:bei (?:mir|uns)|(?:uns |mir )?<adverbial>zugeschaltet|zu gast|(?:mein|unser) gast)\b'
  - \b(?:ich begrüße|wir begrüßen|begrüße ich|begrüßen wir) <apposition>@
  - \b(?:wir schalten|schalten wir|(?:und )?damit) <adverbial>zu <person>
  - \b(?:spreche ich|sprechen wir|ich spreche|wir sprechen) <adverbial>mit <person>
  - '@,? (?:berichtet(?:[.!]|$| aus\b)|mit (?:den )?(?:einzelheiten|details)\b)'
  - <sentence_start>(?:es|aus [\w -]{2,20}?) berichtet <person>
  - '<sentence_start>(?:(?:ein|der) (?:bericht|beitrag)|eine reportage|einzelheiten|mehr(?: dazu)?) <adverbial>von <person>(?:[.!]|$)'
addressed:
  - <greeting>,? <person><clause_end>
  - <sentence_start><person>,? (?:<greeting>|<thanks>,? dass)
  - '<sentence_start><person>(?: in [\w-]+)?, (?:(?:was|wie|warum|welche\w?)\b[^.!]*\?|(?:sind|haben|können) sie\b)'
