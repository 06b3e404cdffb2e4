# English. The keys are documented in language_cues.py.
titles: [mr, mrs, ms, miss, dr, doctor, prof, professor, sir]
roles: correspondent|reporter|editor|colleague|guest|expert|analyst
determiners: our|the
prepositions: of|for|to|about|with|against|by|from|on
relative_pronouns: who|who's|whom|whose|which|that|where
subordinators: when|what|because|before|ahead of|as(?! well)|about|to (?:discuss|talk|explain|look|preview|tell)|(?:and|but) (?:he|she|they|it|we|i|you)|he|she|you|(?!joining|coming|morning|evening)\w{3,}ing
conjunctions: and|but|then|also|so
postponements: later|coming up|after the break|tomorrow(?!'s)|next week(?!'s)
macros:
  adverbial: (?:(?:now|live|here|today|tonight|this \w+|in the studio|by phone|from [\w ]{2,20}?),? ){0,3}
  thanks: '(?:thank you|thanks)(?: (?:very|so) much| a lot)?(?: indeed)?(?: for that| to you)?'
  greeting: '(?:hello|good (?:morning|afternoon|evening)|welcome)(?: to you)?'
absent:
  - "@'s"
  - \b(?:was|were|been|be|he's|she's|they're|he is|she is) joined by [^.?!]*@
  - \b(?:said|says|told \w+|wrote|claimed)[,:]? (?:that )?(?:i'm|i am) @
speaker:
  - \b(?:i'm|i am|my name is|my name's|with me,) (?:your host,? )?<title>@
  - \bthis is @,? (?:reporting|for|live|speaking)\b
  - <sentence_start>@,? (?:for )?(?:\w+ ){1,2}news(?:,? (?:in )?[\w ]{2,20})?\.?$
previous:
  - <thanks>[,.!]? <person><clause_end>
  - <sentence_start><person>,? (?:in [\w ]{2,20}, )?(?:many )?<thanks>(?! for (?:join|being|com))
  - \bthat was <person>
  - '@,? (?:reporting|speaking) (?:there|to)\b'
  - '@ there<clause_end>'
next:
  - \b(?:i'm|i am|we're|we are) <adverbial>joined <adverbial>(?:to [\w' ]{2,40}? )?by <apposition>@
  - \b(?:joining|joins|with) (?:me|us),? <adverbial>(?:to [\w' ]{2,40}?,? )?is <apposition>@
  - '@,? (?:joins (?:me|us)|is (?:here )?with (?:me|us))\b'
  - \b(?:my|our) (?:\w+ )?guest <adverbial>is <apposition>@
  - \b(?:please welcome|let's bring in) <apposition>@
  - '@,? (?:now )?(?:reports|explains|takes up the story)(?:<clause_end>| (?:now|from|on)\b)'
  - '@,? (?:has|sent) (?:the|this|that|our|more)(?: (?:full )?(?:story|report|details|latest)|[.,]|$)'
  - \b(?:this|our|a|the) report (?:now )?(?:is |comes )?(?:by|from) <person><clause_end>
  - \b(?:(?:over|back) to you,?|over to|here's|here is|(?:more|details) <adverbial>from) <person>
  - \b(?:let's|we can|we) <adverbial>(?:go|cross|turn|speak|talk|hear) <adverbial>(?:to|from) <person>
addressed:
  - <greeting>,? <person><clause_end>
  - <sentence_start><person>,? (?:<greeting>|<thanks> for)
  - <sentence_start><person>, (?:what|how|why|do you|are you|can you|tell us)\b
