locales: pt_BR; pt_PT
word: >-
  casa; vida; tempo; cidade; governo; país; trabalho; mundo; água; dinheiro; escola; família; noite; preço; povo; lei;
  novo; nova; grande; público; nacional; social; mais; não; que; para; com; uma; muito; hoje; agora; sobre; contra; está;
  vai; tem; foi; pode; chuva; estrada; imposto; emprego; futuro; cultura; verde; aberto; política; mercado; 12* {job_word}
title: Dr.; Dra.; Sr.; Sra.; Prof.; Dom; Dona; Padre; Eng.; Cel.
office: >-
  Presidente; Primeiro-ministro; Ministro; Ministra; Ministro da Fazenda; Prefeito; Prefeita; Governador; Senador;
  Deputada; Deputado federal; Vereador; Embaixador; Presidente da República; Secretário de Estado; Ex-presidente; Delegado
occupation: >-
  Repórter; Jornalista; Correspondente; Porta-voz; Diretor; Diretora executiva; Moradora; Testemunha; Advogado; Estudante;
  Comerciante; Aposentado; Dona de casa; Treinador; Coordenadora; Comentador; Economista; Pesquisadora; Empresário;
  Secretário-geral; Autarca; Motorista; Professora; Enviado especial; Apresentadora; Líder parlamentar
institution: Universidade; Hospital; Instituto; Fundação; Escola; Associação; Polícia; Câmara Municipal; Museu; Centro; Sindicato; Grupo
site: Rua; Praça; Avenida; Estádio; Aeroporto; Bairro; Porto; São; Santa; Vila; Ponte; Rodovia; Prêmio
surname: 8* {family}; 5* {family} {family}; da {family}; de {family}; dos {family}; {family} de {family}
possessive: "Caso {family}; Caso {full}; Governo {family}; Lei {full}; Operação {Word}"
party: >-
  PT; PL; PSDB; MDB; PSOL; PS; PSD; CDS-PP; Chega; BE; PT-SP; PL-RJ; União Brasil
of: de; do; da; em; dos; no
and: 2* e; &
age: "{number} anos"
voice: "Por telefone:; Voz de; Ao telefone"
verb: renuncia; demite-se; morre; é preso em; anuncia; visita; vence; critica; pede; responde; condenado a; chega a; promete; nega; defende; diz que; volta; fala sobre; toma posse
lead: >-
  Homenagem a; Quem é; Morre; Adeus a; Julgamento de; Polícia procura; A seguir:; Entrevista com; Morte de
event: crise; guerra; eleições; greve; julgamento; reforma; ataque; debate; enchentes; segurança; saúde; economia; incêndios; orçamento; violência
greeting: Obrigado; Muito obrigada; Boa noite; Bom dia; Olá; Bem-vindo; Até amanhã; Sim
credit: >-
  Imagens; Edição; Foto; Fonte; Realização; Direção; Música; Montagem; Som; Produção; Edição de imagem; Arte
programme: >-
  Jornal da {Word}; Telejornal; Jornal {Word}; Bom Dia {country}; {Word} Notícias; Edição da Noite; {Word} em Foco; Grande Reportagem
label: Ao vivo; Direto; Em direto; Última hora; Arquivo; Exclusivo; Urgente; Ontem; Esporte
at: em; de
byline: Reportagem
