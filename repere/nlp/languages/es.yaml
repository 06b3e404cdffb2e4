# Spanish. The keys are documented in language_cues.py.
titles: [sr, sra, srta, señor, señora, señorita, doña, dra, doctor, doctora, profesor, profesora]
lower_case_titles: [don]
roles: corresponsal|reporter[oa]|periodista|compañer[oa]|invitad[oa]|expert[oa]|analista|enviad[oa] especial
determiners: nuestr[oa]|el|la|al
prepositions: de|del|para|por|sobre|contra|con
relative_pronouns: que|quien|cuy[oa]|donde
subordinators: cuando|porque|antes|para (?:hablar|analizar|comentar)|usted
conjunctions: y|pero|también
postponements: (?<!esta )(?<!la )mañana|más tarde|más adelante|luego|(?:después de|tras) la (?:pausa|publicidad)|la próxima semana|la semana que viene
macros:
  adverbial: (?:(?:ahora|ya|hoy|aquí|en directo|en vivo|en el (?:estudio|plató)|esta (?:noche|tarde|mañana)|desde [\w ]{2,20}?),? ){0,3}
  thanks: '(?:(?:muchas|muchísimas|mil) )?gracias(?: a ti| a usted)?'
  greeting: (?:hola|(?:muy )?buen[oa]s (?:días|tardes|noches)|bienvenid[oa])
absent:
  - \b(?:dijo|dice|escribió|declaró)[,:]? (?:yo )?soy @
  - \b(?:no|si) (?:soy|me llamo) <title>@
speaker:
  - \b(?:soy|me llamo|mi nombre es|les (?:habla|saluda|habló|informó)) <title>@
  - '<sentence_start>para (?:\w+ )?(?:noticias|noticiero|informativos)(?: \w+){0,3}, (?:informó )?@\.?$'
  - '<sentence_start>@, (?:\w+ )?(?:noticias|noticiero|informativos)(?: \w+){0,3}\.?$'
previous:
  - <thanks>[,.!]? <person>(?:<clause_end>| por (?:la|el|tu|su|est[ae])\b)(?! por (?:acompañarnos|venir|estar))
  - <sentence_start><person>,? <thanks>(?! a\b| por (?:acompañarnos|venir|estar))
  - <sentence_start>(?:escuchábamos a|era el (?:informe|reporte) de) <person>
next:
  - \b(?:(?:nos|me) acompaña|(?:está|tenemos) <adverbial>con nosotros|está conmigo|(?:conmigo|con nosotros) <adverbial>está),? <adverbial><apposition>@
  - <sentence_start>con nosotros, <apposition>@
  - '@,? (?:nos acompaña|está <adverbial>con nosotros|es (?:nuestr[oa]|mi) invitad[oa])\b'
  - \b(?:nuestr[oa]|mi) invitad[oa] (?:de )?<adverbial>es <apposition>@
  - \b(?:saludamos|recibimos|damos (?:la bienvenida|paso)) <adverbial>al? <apposition>@
  - \b(?:conectamos|vamos|hablamos) <adverbial>con <person>
  - (?:<sentence_start>(?:desde [\w ]{2,20}?,? )?informa|\bnos (?:informa|amplía|lo cuenta)) <adverbial><person>
  - '@,? (?:nos (?:informa|amplía|lo cuenta)|(?:nos )?(?:tiene|trae|cuenta) (?:los detalles|la información|el informe|la historia|más))(?:<clause_end>| (?:desde|detalles)\b)'
  - <sentence_start>(?:es )?(?:un|una|el|la|los) (?:reportaje|informe|crónica|información|detalles) (?:es )?(?:de|con) <person>(?:[.!]|$)
  - <sentence_start>adelante,? <person><clause_end>
addressed:
  - <greeting>,? <person><clause_end>
  - <sentence_start><person>,? (?:<greeting>|<thanks> por|adelante<clause_end>)
  - <sentence_start><person>, (?:¿|cuéntanos\b|cuéntenos\b)
