locales: it_IT
job: "{occupation}"
title: Dott.; Dott.ssa; Prof.; On.; Sen.; Avv.; Mons.; Gen.; Ing.
office: >-
  Presidente; Premier; Presidente del Consiglio; Ministro; Ministra; Ministro degli Esteri; Sindaco; Sindaca; Senatore;
  Deputata; Governatore; Ambasciatore; Prefetto; Procuratore; Sottosegretario; Assessore; Vicepremier; Ex ministro
occupation: >-
  Giornalista; Inviato; Inviata; Corrispondente; Portavoce; Direttore; Direttrice generale; Residente; Testimone; Avvocato;
  Studentessa; Commerciante; Pensionato; Allenatore; Segretario generale; Capogruppo; Docente; Ricercatrice; Imprenditore;
  Medico; Infermiera; Operaio; Agricoltore; Scrittrice; Attore; Regista; Amministratore delegato; Responsabile; Volontaria;
  Economista; Insegnante; Comandante; Consigliere regionale; Virologo; Ristoratore; Storico; Cantante; Parroco; Ingegnere
institution: Università; Ospedale; Istituto; Fondazione; Liceo; Associazione; Comune; Museo; Centro; Regione; Gruppo; Policlinico; Teatro
site: Via; Piazza; Viale; Stadio; Aeroporto; Porto; San; Santa; Ponte; Premio; Palazzo; Villa; Monte
possessive: "Caso {family}; Il caso {full}; Governo {family}; Legge {family}; Casa {family}"
party: >-
  PD; FdI; M5S; Lega; Forza Italia; Fratelli d'Italia; Italia Viva; Partito Democratico; Azione
of: di; del; della; a; in; dei
and: 2* e; &
age: "{number} anni"
voice: "Al telefono:; Voce di; Al telefono"
verb: si dimette; è morto; arrestato a; annuncia; in visita a; vince; attacca; chiede; risponde; condannato a; incontra; promette; nega; difende; torna; parla di; indagato; lascia; sotto accusa
lead: >-
  Addio a; Chi è; Morto; Omaggio a; Processo a; Si cerca; Tra poco:; Intervista a; Omicidio di; Il ritorno di
event: crisi; guerra; elezioni; sciopero; processo; riforma; attentato; vertice; dibattito; maltempo; sicurezza; sanità; economia; manovra; emergenza
greeting: Grazie; Grazie mille; Buonasera; Buongiorno; Ciao; Benvenuto; Arrivederci; A te; Sì
credit: >-
  Immagini; Montaggio; Foto; Fonte; Regia; Riprese; Musiche; Servizio di; Un film di; Regia di; Grafica; A cura di
programme: >-
  TG{number}; Telegiornale; {Word} Mattina; La {Word}; Il {Word}; Speciale {Word}; Edizione straordinaria; {Word} in diretta; Prima Pagina
label: Diretta; In diretta; Ultim'ora; Archivio; Repertorio; Esclusiva; Meteo; Ieri; Cronaca
at: da; a
byline: Reportage
