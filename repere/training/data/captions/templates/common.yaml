# A grammar of captions. A language's file adds symbols to this one, and overrides those that it repeats.
#
#   a; 3* b    alternatives, with an optional weight      {symbol}  a symbol; {Symbol} capitalises it
#   <text>     a name that the caption introduces         [text]    a role or a party
#   //         a line break                               ~         the empty string
#
# The generator defines given, family, job, city, country, company, word, any_word, any_given, any_family,
# job_word, script_word, given_character, family_character, acronym, letter, number, clock, scrap, and
# real_role, real_given and real_family from the corpus of real captions.
caption: 10* {introduction}; 9* {other}
introduction: >-
  30* {above}{person}{beside} // {roles}{below}; 8* {above}{person}{beside}; 3* {logo} | {person} // {roles};
  5* [{Role}] // {person}{beside}; [{Role}] | {logo} // {person}; 2* {person} // [{Role}] | {logo};
  7* {above}{person}{separator}[{role}]; 2* {person} [{Role}]; 2* {person}{separator}[{role}] // [{Org}];
  2* [{Office}] <{full}>{beside}; 3* [{Office}] <{family}>; [{Office}] <{full}> // {roles};
  [{Role}]{separator}{person}; [{Office}]: <{full}>; {title} <{family}>; {title} <{family}> // {roles};
  3* {person}{party_tag} // {roles}; 2* {person}{party_tag}; {person} // [{party}]; [{party}] | {person};
  2* {given_line} // {surname}> // {roles}; 2* {given_line} // {surname}>;
  2* <{given} {given} // {family} {family}> // {roles}; <{given} // {family} {family}> // {roles};
  <{given} {given} // {family}> // {roles};
  2* <{given}> // [{Role}]; <{any_given}> // [{Role}]; <{given}>, {age}; <{given}>, [{role}]; 2* <{lone_name}>;
  <{full}> {and} <{full}> // {roles}; <{full}> {and} <{full}>; <{given}> {and} <{given} {family}>;
  {person} | {person} // [{Role}] | [{Role}]; {person}, {age}; {voice} <{full}>; {voice} // {person} // {roles};
  2* {person} // [{location}]; {person} | [{location}]; {person} // {Label}; {person} // {Topic};
  2* <{given} {noun_name}> // {roles}; <{given} {word_name}>; 2* <{given} {word_name}> // {roles};
  {Headline} // {person} // {roles}; {Headline} // {person}{separator}[{role}];
  2* {logo} | {person} // {roles}; 3* {person} // {logo} | [{Role}]{below}; {person} // {logo} // [{Role}];
  2* {prefix}{person} // {logo} | {Ticker}; 2* {prefix}{person}{separator}[{role}] // {prefix}{Ticker};
  {logo} // {logo} | {person}{separator}[{role}] // {logo} | {Ticker}; {person} // {prefix}{at} {city}{below};
  2* {prefix}[{Office}] <{family}> // {at} {location}; {logo} | [{Office}] <{family}>; {logo} | {person};
  2* {prefix}{person} [{party}] // [{Role}]; 2* {title} <{given} // {surname}>; {byline}{credit_separator}<{full}>;
  {byline} // {prefix}<{full}>; 4* <{full}>; {Headline} // {Ticker} // {person}{separator}[{role}];
  2* {person} // {logo} | {at} {city} // {logo}{below}; {person} // {logo} | {Topic}; {person} // [{Word}]
other: >-
  8* [{Role}]{beside}; 5* [{Role}] // [{Org}]; 3* [{Org}]; 3* [{Office} {country}]; {logo} // [{Role}];
  6* {location}{beside}; {location} // {Label}; {Label} // {location}; 2* {city} // {country};
  6* {above}{Topic}{beside}; 2* {Topic} // {Topic}; 3* {Programme}{beside}; 2* {Word} // {Word}; 2* {logo};
  2* {logo} | {logo}; 2* {Label}{beside}; 3* {Any_word}; 3* {Any_word} {Any_word}; {Any_word} // {Any_word};
  2* {scrap}; {scrap} {scrap}; {scrap} // {scrap}; {scrap} {scrap}'s{beside}; {Ticker};
  {prefix}{Ticker} // {Ticker}; {brand}{beside}; {byline}{credit_separator}{full}{list_separator}{full}{list_separator}{full};
  {family}; {any_family}; 2* {Word}; {Topic} // [{Role}];
  12* {above}{Headline}{beside}; 2* {Headline} // {Headline}; 2* {Topic} // {Headline}; {Headline} // {Topic};
  2* {subject} // {predicate}; {Office} {full} // {predicate} {word} // {word} {word}; 3* {Lead} // {full}; {Occupation} {of} // {full}; {full} // 19{digit}{digit}-20{digit}{digit};
  7* {Sentence}; 2* {Sentence} // {Sentence}; {Word} {word} {word} // {word} {word} {full}.;
  2* {Credit}{credit_separator}{full}; 2* {Credit}{credit_separator}{full}{list_separator}{full};
  2* {Credit}{credit_separator}{full} // {Credit}{credit_separator}{full}; {Credit} // {full} // {full};
  2* {full} // {full} // {full}; {full}, {full}, {full}; {short} / {short} / {short}; {short}, {short};
  {full} // {full} // {full} // {full}; {Credit} // {short} // {short};
  2* {company}; {family} & {family}; 3* {Eponym}; {Eponym} // {location}; 2* {Possessive}; © {full}
person: >-
  16* <{full}>; 3* {title} <{full}>
lone_name: "{given}"
given_line: 3* <{given}; {title} <{given}
full: >-
  30* {given} {surname}; 12* {any_given} {any_family}; 3* {given} {any_family}; 4* {given} {middle} {surname};
  2* {letter}. {family}; {letter}{letter} {family}; {letter}.{letter}. {family}; {given}-{given} {family}
middle: 2* {given}; 2* {letter}.; {family}
surname: 16* {family}; Mc{family}; {family}-{family}; 2* {particle} {family}
particle: de; van; von; van der; von der; da; di; de la; Le; El; De; Van; Ben; Di; del; dos; bin
noun_name: "{Word}; {word_name}"
word_name: >-
  Hunt; Case; Guest; Banks; Hall; Hill; Church; Page; Price; Rice; Bush; Cook; Baker; Farmer; Judge; King; Young;
  Long; White; Day; May; Park; Street; Wood; Stone; Field; Driver; Bishop; Priest; Power; Law; Love; Hope; Bell;
  West; North; Lake; Rivers; Best; Sharp; Swift; Strong; Fox; Wolf; Winter; Major; Street; Lord; Mayor; Pope;
  Koch; Bauer; Richter; Lang; Kaiser; Sommer; Berg; Petit; Blanc; Marchand; Maire; Boulanger; Rey; Calle; Leite
short: "{letter}. {family}; {letter}.{family}"
subject: 4* {full}; 2* {family}; {office} {family}; {office} {full}
roles: 8* [{Role}]; 3* [{Role}] // [{Org}]; 3* [{Org}]; [{Role}] // [{location}]; [{party}] | [{Role}]
role: >-
  5* {job}; 5* {occupation}; 3* {office}; 2* {office} {country}; 2* {occupation} {org}; 2* {occupation}, {org};
  2* {office} {of} {location}; {occupation} {of} {word}; {party}, {office}; {office} ({party});
  {occupation} {city}; {occupation} {Any_word}; {occupation} {acronym}; {acronym}-{Occupation}; {occupation} {at} {location};
  {acronym}-{Word} {at} {location}
org: >-
  3* {institution} {city}; 2* {institution} {of} {Word}; 2* {company}; {acronym}; {institution} {Any_word};
  {institution} {of} {country}; {institution} "{Word} {word}"; {Eponym}
eponym: 2* {institution} {full}; {site} {full}; {site} {family}
location: >-
  5* {city}; 2* {country}; 2* {city}, {country}; {city} ({country}); {city} / {country}; {site} {city}
topic: >-
  3* {Word} {word}; 3* {Word} {Word}; {Word} {of} {word}; {Word} {of} {country}; 2* {Event}; {Event} {city};
  2* {Event} {of} {country}; {Word} {and} {Word}; {Word} {word} {word}; {country}-{Event}; {Event} {Word}
headline: >-
  6* {subject} {predicate}; 3* {lead} {subject}; 2* {subject}: "{Word} {word} {word}"; {subject}: {Word} {word};
  2* {topic}: {subject} {predicate}; {topic}: {full}; {full} {event}; {country} {predicate};
  {occupation} {predicate}; {full} {occupation} {predicate}; {subject} {word} {word} {word}; {lead} {subject}?;
  {subject} {and} {subject} {predicate}; {topic} {word} {word}; {Possessive} {word};
  {word} {verb} {full}; {institution} {verb} {full}; {word} {word} {full}
predicate: 3* {verb}; 2* {verb} {word}; 2* {verb} {city}; {verb} {word} {word}; {verb} {family}
sentence: >-
  3* {greeting}, {addressee}{stop}; {greeting} {addressee}{stop}; {addressee}, {word} {word} {word}{stop};
  {word} {word} {word} {word}{stop}; {word} {word} {addressee} {word}{stop}; {greeting}{stop}; {word} {word}{stop};
  - {Word}, {addressee}{stop}; {word} {word} {word} {word} {word} {word}; "{Word} {word} {word}"
addressee: 3* {full}; {given}; {title} {family}
stop: 5* .; 2* ?; 2* !; ...; ,; ~
party_tag: "3* ~ ([{party}]); 3* , [{party}]; ~ | [{party}]; ~ [{party}]; ~ - [{party}]"
separator: "4* , ~; 3* ~ | ~; ~ - ~; ~ / ~; ~ • ~; ~ I ~"
credit_separator: "3* : ~; 2* ~ ~; 2* ~ // ~; ~ | ~"
list_separator: "2* , ~; ~ / ~; ~ {and} ~; ~ // ~; ~ | ~"
prefix: 3* ~; 2* {logo} | ~
ticker: >-
  {topic} {word} {word} {word}; {Word} {word} {word} {word}; {topic}: {word} {word} {word} {word};
  {country} {predicate} {word} {of} {Word} {word}; {Any_word} {any_word} {any_word} {any_word} {any_word}
brand: >-
  Goldman Sachs; Morgan Stanley; Wells Fargo; Merrill Lynch; Lockheed Martin; Dow Jones; Fannie Mae; Freddie Mac;
  General Motors; Rolls Royce; Aston Martin; Alfa Romeo; Mercedes Benz; Louis Vuitton; Hugo Boss; John Deere;
  Philip Morris; Eli Lilly; Johns Hopkins; Wall Street; Notre Dame; Real Madrid; Aston Villa; Monte Carlo
above: 14* ~; 2* {logo} // ~; {Label} // ~; {Topic} // ~; {Programme} // ~; {city} // ~
below: 14* ~; ~ // {logo}; ~ // {Headline}; ~ // {Topic}; ~ // {prefix}{Ticker}; ~ | {logo}
beside: 12* ~; 2* ~ | {logo}; ~ | {clock}; ~ {clock}
logo: >-
  3* {acronym}; 2* {clock}; 2* {Label}; 2* {programme}; {word}; {any_word}; {acronym} {number}; {acronym} HD;
  {acronym} NEWS; {word}.com; {number}; {letter}; {scrap}; {number}°; @{any_word}; #{Word}; {acronym} TV
digit: 0; 1; 2; 3; 4; 5; 6; 7; 8; 9
