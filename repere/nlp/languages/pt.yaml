# Portuguese. The keys are documented in language_cues.py.
titles: [sr, sra, senhor, senhora, dra, doutor, doutora, professor, professora]
lower_case_titles: [dom, dona]
roles: correspondente|repórter|jornalista|colega|convidad[oa]|especialista|comentarista|enviad[oa] especial
determiners: (?:[oa] )?noss[oa]|[oa]
prepositions: de|do|da|para|por|sobre|contra|com
relative_pronouns: que|quem|cuj[oa]|onde
subordinators: quando|porque|antes|para (?:falar|analisar|comentar)|ele|ela|você
conjunctions: e|mas|também
postponements: amanhã|mais tarde|mais logo|daqui a pouco|(?:depois do|após o) intervalo|(?:na )?próxima semana|(?:na )?semana que vem
macros:
  adverbial: (?:(?:agora|já|hoje|aqui|ao vivo|em dire[c]?to|no estúdio|esta (?:noite|tarde|manhã)),? ){0,3}
  thanks: '(?:muito )?obrigad[oa](?: a você| a si)?'
  greeting: (?:olá|bom dia|boa (?:tarde|noite)|(?:seja )?bem[- ]vind[oa])
  article: (?:[oa] )?
absent:
  - \b(?:disse|diz|escreveu|declarou)[,:]? (?:eu )?sou <article>@
  - \b(?:não|se) (?:sou|me chamo) <article><title>@
speaker:
  - \b(?:sou|me chamo|chamo-me|meu nome é) <article><title>@
previous:
  - <thanks>[,.!]? <person>(?:<clause_end>| pel[ao]s?\b)
  - <sentence_start><person>,? <thanks>\b(?! por (?:estar|vir|ter vindo))
next:
  - \b(?:está <adverbial>(?:comigo|conn?osco)|(?:comigo|conn?osco) <adverbial>está),? <adverbial><apposition>@
  - '@,? (?:está <adverbial>(?:comigo|conn?osco)|junta-se a nós|é <article>(?:noss[oa]|meu|minha) convidad[oa])\b'
  - \b(?:noss[oa]|meu|minha) convidad[oa] (?:de )?<adverbial>é <apposition>@
  - \b(?:eu recebo|recebemos|vamos receber) <adverbial><article><person>
  - \b(?:vamos (?:falar|conversar)|(?:nós )?conversamos|a gente (?:conversa|fala)) <adverbial>com <article><person>
  - <sentence_start>(?:(?:veja |confira )?(?:a|na|uma|as) )?(?:reportagem|informações) (?:é |são )?(?:de|do|da|com) <person>(?:[.!]|$)
  - \bquem (?:traz|tem|conta) (?:\w+ ){1,3}é <article><person>
  - '@,? (?:tem|traz) (?:as|mais|os) (?:informações|detalhes)\b'
addressed:
  - <greeting>,? <person><clause_end>
  - <sentence_start><person>,? (?:<greeting>|<thanks> por|é com você)
  - <sentence_start><person>, (?:o que|como|qual|quais|por que|você)\b[^.!]*\?
