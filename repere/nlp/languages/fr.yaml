# French. The keys are documented in language_cues.py.
titles: [m, mme, mlle, monsieur, madame, mademoiselle, docteur, professeur, professeure, maître]
roles: correspondante?|journaliste|reporter|invitée?|spécialiste|experte?|envoyée? spéciale?
determiners: notre|nos
prepositions: de|du|pour|sur|contre|avec
relative_pronouns: qui|que|qu'\w+|dont|où
subordinators: avant|pour (?:parler|évoquer|commenter)|il|elle|vous
conjunctions: et|mais|puis
postponements: demain|plus tard|tout à l'heure|la semaine prochaine|après la (?:pause|pub|publicité)
macros:
  adverbial: (?:(?:maintenant|tout de suite|en direct|en plateau|aujourd'hui|ce (?:soir|matin|midi)),? ){0,3}
  thanks: 'merci(?: beaucoup| infiniment| bien)?(?: à vous)?'
  greeting: '(?:bonjour|bonsoir|bienvenue)(?: à vous)?'
absent:
  - \b(?:a dit|a déclaré)[,:]? je suis @
speaker:
  - \b(?:je suis|je m'appelle|moi,? c'est) <title>@
  - <clause_start>ici @
previous:
  - <thanks>[,.!]? (?:à )?<person>(?:<clause_end>| pour (?:ces|cette|ce|toutes)\b)
  - <sentence_start><person>,? <thanks>(?! d'être)
  - \bc'était <person>
next:
  - '@,? (?:est avec nous|nous rejoint|est (?:notre|mon) invitée?)\b'
  - \b(?:reportage|explications|précisions|récit|enquête|détails|point|sujet) (?:est )?(?:de |d'|avec |signée?s? )<person>
  - \b(?:on (?:retrouve|rejoint|écoute)|retrouvons|rejoignons|écoutons) <adverbial><person>
  - \b(?:(?:mon|notre) invitée? <adverbial>(?:est|c'est)|je reçois|nous recevons|j'accueille|nous accueillons|avec nous,?) <apposition>@
addressed:
  - <greeting>,? <person><clause_end>
  - <sentence_start><person>,? (?:<greeting>|<thanks> d'être)
  - <sentence_start><person>, (?:vous|est-ce|qu'est|pourquoi|comment)\b
