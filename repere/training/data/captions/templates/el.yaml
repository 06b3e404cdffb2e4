locales: el_GR
introduction: >-
  6* {above}<{full}>{beside} // [{role}]; 2* <{full}>{beside}; [{role}] // <{full}>; <{full}>, [{role}]
other: >-
  3* [{role}]; 2* {city}; {country}; {city}, {country}; 3* {Word} {word}; {Word} {Word}; {Word}; {label};
  3* {full} {word} {word}; {Word} {word} {full}; Ευχαριστώ, {full}.; {label} // {Word} {word} {word}
full: "{given} {family}"
role: 3* {job}; {office}; {office} {country}
office: Δημοσιογράφος; Υπουργός; Πρόεδρος; Βουλευτής; Δήμαρχος; Πρωθυπουργός; Κάτοικος; Καθηγητής
above: 6* ~; {logo} // ~
logo: "{acronym}; {clock}; {label}"
label: Ειδήσεις; Ζωντανά; Έκτακτο; Αρχείο; Δελτίο Ειδήσεων; Καιρός
