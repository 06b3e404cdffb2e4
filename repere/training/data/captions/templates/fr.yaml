locales: fr_FR; fr_CH; fr_CA; fr_BE
title: Dr; Pr; M.; Mme; Me; Maître; Mgr; Père; Docteur; Général; Colonel; Professeur
office: >-
  Président; Présidente; Premier ministre; Ministre; Ministre de l'Intérieur; Maire; Député; Députée; Sénateur;
  Préfet; Ambassadeur; Secrétaire d'État; Ancien ministre; Procureur; Commissaire; Ministre des Affaires étrangères
occupation: >-
  Journaliste; Envoyé spécial; Correspondante; Porte-parole; Directeur; Directrice générale; Habitant; Riveraine;
  Étudiante; Avocat; Éleveur; Boulanger; Chef de service; Responsable; Secrétaire général; Délégué syndical; Témoin;
  Politologue; Éditorialiste; Bénévole; Retraité; Mère de famille; Gérant; Entraîneur; Chercheuse; Conseiller régional;
  Adjointe au maire; Lycéen; Commerçante; Historien; Rédacteur en chef; Co-fondateur; Chargée de mission; Infirmière
institution: Université; Lycée; Collège; Hôpital; Institut; Fondation; Musée; Association; Centre; École; Mairie; Syndicat; Collectif; CHU; Groupe
site: Rue; Place; Avenue; Pont; Stade; Gare; Aéroport; Prix; Boulevard; Quartier; Salle; Port; Tempête; Saint
possessive: "L'affaire {family}; Affaire {full}; La méthode {family}; Loi {family}; Chez {given}; Procès {full}"
party: >-
  PS; LR; RN; LFI; UMP; EELV; PCF; MoDem; Renaissance; Les Républicains; UDI; Horizons
of: de; du; de la; à; des; en
and: 2* et; &
age: "{number} ans"
voice: "Par téléphone :; Voix de; Au téléphone"
verb: >-
  démissionne; est mort; mis en examen; condamné à; annonce; en visite à; dénonce; répond; candidat à; gagne; quitte;
  réélu; s'explique; veut; face à; de retour; en garde à vue; accuse; promet; reçoit; sous pression; lance; défend; attendu à
lead: >-
  Hommage à; Qui est; Mort de; Procès de; Disparition de; À suivre :; Rencontre avec; Portrait de; Obsèques de; Adieu; Le retour de
event: crise; guerre; élection; grève; procès; enquête; réforme; attentat; sommet; débat; inondations; sécurité; santé; économie; travaux publics; génie; justice; générale; sociale
greeting: Merci; Merci beaucoup; Bonsoir; Bonjour; Bienvenue; Au revoir; À vous; Oui; Bravo
credit: >-
  Images; Montage; Réalisation; Son; Photo; Musique; Source; Mixage; Un film de; Réalisé par; Prise de vue; Infographie
programme: >-
  Le Journal; Soir {number}; Le Grand {Word}; {Word} Matin; Édition spéciale; La Matinale; Le {number} heures; C'est {word}; Info {Word}; Les {Word}
label: Direct; En direct; Archives; Images d'archives; Dernière minute; Exclusif; Météo; Alerte info; Hier; Ce matin
at: à; en direct de; depuis
byline: Reportage
