locales: de_DE; de_AT; de_CH
title: 3* Dr.; 2* Prof.; Prof. Dr.; Herr; Frau; Dr. med.; Pfarrer; General; Oberst
office: >-
  2* Kanzler; Kanzlerin; Bundeskanzler; Präsident; Präsidentin; Bundespräsident; Ministerpräsident; Außenminister;
  Außenministerin; Innenministerin; Finanzminister; Verteidigungsminister; Bürgermeister; Oberbürgermeisterin;
  Premierminister; Botschafter; {Word}minister; {party}-Chef; US-Präsident; EU-Kommissarin; Bundestrainer; Landrat
occupation: >-
  Reporter; Reporterin; Korrespondent; Korrespondentin; Sprecher; Pressesprecherin; Vorsitzender; Parteivorsitzende;
  Fraktionsvorsitzender; Geschäftsführer; Anwohnerin; Augenzeuge; Experte; Militärexperte; Politikwissenschaftler;
  Virologin; Leiter; Chefredakteur; Moderatorin; Rechtsanwalt; Landwirt; Schülerin; Rentner; Generalsekretär; Soldat;
  {Word}experte; {Word}leiterin; innenpolitischer Sprecher; stellv. Vorsitzende; Mitglied des Bundestages; Bewohner;
  berichtet aus {city}; russischer {office}; ehem. {office}; Europaabgeordneter; Chefreporter; Flüchtling aus {city}
institution: Universität; Institut; Klinikum; Stiftung; Verband; Polizei; Gymnasium; Deutscher Verein; Bundesamt; Museum; Gewerkschaft; Zentrum; Feuerwehr
site: Flughafen; Bahnhof; Landkreis; Sturm; Bad; Sankt; Hafen; Stadion; Region
possessive: "3* {family}s {Event}; 2* {any_family}s {Event}; 2* {family}s {Word}; {country}s {Word}; Der Fall {full}; {given}s {Word}"
party: >-
  CDU; CSU; SPD; FDP; AfD; Die Linke; B'90/Grüne; Bündnis 90/Die Grünen; Grüne; CDU/CSU; ÖVP; SPÖ; SVP; parteilos; BSW
of: von; der; für; in; des; aus; im
and: 2* und; &
age: "{number} Jahre; {number}"
voice: "am Telefon:; Stimme von; Am Telefon"
verb: >-
  tritt zurück; ist tot; besucht; fordert; warnt vor; kritisiert; gewinnt; trifft; will; droht mit; verurteilt; reist nach;
  unter Druck; vor Gericht; gestorben; kündigt an; verteidigt; lehnt ab; bleibt; spricht in; plant; wiedergewählt; zu Besuch in; sagt
lead: >-
  Trauer um; Wer ist; Kritik an; Prozess gegen; Abschied von; Suche nach; Zum Tod von; Gleich:; Streit um; Treffen mit; Druck auf
event: Krieg; Krise; Wahl; Streik; Prozess; Angriff; Gipfel; Debatte; Rede; Plan; Rücktritt; Sanktionen; Lage; Hochwasser; Reform; Politik; Erbe; Macht; Truppen; Besuch
greeting: Danke; Vielen Dank; Guten Abend; Guten Morgen; Hallo; Willkommen; Auf Wiedersehen; Ja; Herzlichen Dank
credit: >-
  Kamera; Schnitt; Ton; Foto; Quelle; Regie; Redaktion; Musik; Ein Film von; Grafik; Bilder; Produktion
programme: >-
  Nachrichten; {Word}schau; {word} journal; {Word} aktuell; {Word} Spezial; Morgenmagazin; {Word} am Abend; Der {Word}; Die {Word}; Brennpunkt
label: LIVE; Eilmeldung; Archiv; Archivbild; Exklusiv; Wetter; Aktuell; Gestern; Aufzeichnung; Zugeschaltet
at: in; aus
byline: Bericht
