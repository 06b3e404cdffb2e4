locales: en_US; en_GB; en_IE; en_NZ; en_IN
title: >-
  4* Dr.; Dr; Mr.; Mrs.; Ms.; Prof.; Sir; Dame; Lord; 2* Sen.; 2* Rep.; Gov.; Rev.; Gen.; Maj. Gen.; Lt. Col.;
  Sgt.; Capt.; Cllr; Fr.; Det. Insp.; Rt Hon; Rabbi; Judge; Chief; Bishop; Father; Reverend; Adm.; Professor
office: >-
  President; Prime Minister; Senator; Governor; Mayor; Chancellor; Foreign Minister; Secretary of State; Speaker;
  Defense Secretary; Vice President; Former President; Attorney General; Ambassador; Congressman; Sheriff;
  British Prime Minister; Health Minister; Coach; Police Chief; Home Secretary; Reporter; Councilwoman
occupation: >-
  Reporter; Correspondent; Senior Editor; Political Analyst; Anchor; Host; Spokesperson; Director; CEO; Founder;
  Resident; Witness; Student; Teacher; Head Teacher; Nurse; Lawyer; Farmer; Chief Executive; Economist; Author;
  Professor; Mother; Father; Survivor; Volunteer; Campaigner; Labour MP; Conservative MP; Shop owner; Filmmaker;
  Contributor; Meteorologist; Actor; Singer; Captain; Supporter; Victim's sister; Refugee; Translator; Chair; Guest
role: >-
  6* {job}; 6* {occupation}; 3* {office}; 10* {real_role}; 2* {occupation}, {org}; 2* {office} of {location};
  2* {city} {occupation}; {Word} {occupation}; {acronym} {occupation}; {country} {office}; {given}'s {occupation};
  Former {occupation}; {occupation} of {Word}; {org} {occupation}; Reporting from {city}; {Word} {Word} {occupation}
full: >-
  22* {given} {surname}; 8* {any_given} {any_family}; 5* {given} {any_family}; 6* {real_given} {real_family};
  6* {real_given} {any_family}; 3* {given} {real_family}; 6* {given} {middle} {surname}; {letter}. {family};
  2* {real_given} {middle} {real_family}; {letter}{letter} {family}; {letter}.{letter}. {family};
  {letter}. {given} {family}; {given}-{given} {family}; {given} {given} {middle} {family}; 3* {nickname} {family};
  {nickname} {real_family}; {real_given} {word_name}
lone_name: "{real_given}; {nickname}"
nickname: >-
  Al; Art; Ben; Bill; Bob; Chuck; Dan; Dave; Dick; Don; Ed; Gene; Hal; Jack; Jim; Joe; John; Ken; Les; Mike; Pat; Ray;
  Rob; Ron; Sam; Sue; Ted; Tim; Tom; Will; Billy; Bobby; Jimmy; Tony; Kate; Liz; Meg; Becky; Debbie; Mary
institution: >-
  University; College; Hospital; Institute; School; High School; Foundation; Museum; Library; Center; Council;
  Police; Association; Bank; Times; Department; Committee; Group; Academy; Church; Club; Trust; Union; Company
org: >-
  3* {city} {institution}; 2* {institution} of {Word}; 2* {company}; {acronym}; 2* {Word} {Word} {institution};
  University of {city}; 2* {Eponym}; {family} {institution}; {acronym} News
site: >-
  Bridge; Airport; Stadium; Avenue; Square; Boulevard; Highway; Memorial; Building; Arena; Theatre; Award; Falls;
  Beach; Valley; County; Station; Tunnel; Plaza; Harbor; Island; Springs; Prize; Cup; Road
eponym: >-
  3* {full} {institution}; 3* {full} {site}; {family} {site}; {given} {site}; The {full} Show; Hurricane {given};
  Storm {given}; St. {given}; Fort {family}; Lake {given}; Mount {family}; San {given}; Santa {given}; Port {given}
location: >-
  5* {city}; 2* {country}; 3* {city}, {country}; {city} {site}; North {city}; {city}, {letter}{letter}
possessive: "{full}'s {Word}; {family}'s {Event}; {given}'s {Word}"
party: >-
  D; R; I; D-{country}; R-{country}; D-{letter}{letter}; R-{letter}{letter}; Labour; Conservative; Democrat; Republican; SNP; Green Party; Lib Dem; BJP; MP
person: >-
  32* <{full}>; 7* {title} <{full}>; <{full}>, Jr.; <{full}> Jr.; <{full}>, Ph.D.; <{full}> III; <{full}>, M.D.; <{given} "{real_given}" {family}>;
  <{given} ({real_given}) {family}>; <{given} ({family}) {family}>
of: of; of the; in; for
and: 2* and; &
age: "{number}; age {number}; {number} years old"
voice: "Voice of; On the phone:; VOICE OF:; By telephone"
verb: >-
  resigns; steps down; speaks out; dies; dead at 80; arrested in; wins; says; visits; meets; warns; slams; denies;
  faces charges; to run for; quits; returns to; found guilty; is back; under fire; on trial; backs; calls for;
  signs; leads; hits back; in court; takes office; testifies; announces; defends; holds talks; sworn in; out; wins again;
  launches; rejects; picks; drops out; breaks silence; responds; has died; cleared; missing; charged with; speaks; joins
lead: >-
  Tributes paid to; Police seek; Who is; Meet; Remembering; Search for; Mother of; Trial of; Death of; Coming up:;
  Next:; Farewell to; Pressure on; Protests against; Jury convicts; In memory of; Hunt for; Vote for; Starring; Inside
event: >-
  crisis; war; election; trial; scandal; video; interview; murder; funeral; verdict; investigation; protest;
  strike; debate; attack; summit; storm; budget; speech; tribute; shooting; latest; reaction; hearing; resignation
greeting: Thank you; Thanks; Good evening; Good morning; Hello; Welcome; Over to you; Goodbye; Well done; Yes; Sorry; Happy birthday
credit: >-
  Photo; Camera; Directed by; Produced by; Written by; Edited by; Music; Courtesy; Source; Editing; Graphics;
  Sound; Video; Footage; Credit; Music by; Cinematography; Lighting; Make-up; Created by
programme: >-
  Evening News; Morning Edition; The Late Show; World Tonight; Newsnight; Top Story; Prime Time; Good Morning {country};
  {Word} Today; The {Word}; {Word} Live; {Word} Report; Special Report; Sunday Politics; {Word} with {full}; Daily {Word};
  {acronym} {Word} // with {full}; {Word} // with | {full}
label: LIVE; Breaking News; Exclusive; Archive; File; Earlier; Developing Story; Weather; Sport; Just in; Replay; Yesterday; News Alert
at: in; In; from
byline: Report; Reported by
