"""Word lists of captions. They are features of the name tagger, and no entry decides a name by itself.

The sets hold name keys: lower case, without accents or punctuation. Retrain the tagger after a large change.
"""

from repere.core.names import get_name_key


def _parse_word_set(text: str) -> frozenset[str]:
    return frozenset(map(get_name_key, text.split()))


# Honorifics and ranks, which precede a name and are not part of it.
TITLES = _parse_word_set("""
    mr mrs ms miss mx dr doctor prof professor sir dame lord lady baroness baron rev revd reverend rt hon
    honorable honourable father fr sister brother pastor rabbi imam sheikh bishop archbishop cardinal msgr
    monsignor pope sen senator rep representative cong congressman congresswoman gov governor mayor pres
    president judge justice amb ambassador cllr councillor councilman councilwoman councilmember assemblyman
    assemblywoman del atty secy sec gen general maj major col colonel lt lieut lieutenant capt captain sgt
    sergeant cpl pvt adm admiral cdr cmdr commander brig det detective insp inspector supt officer chief
    sheriff coach chef
    mme mlle monsieur madame me maitre pr professeur professeure docteur pere soeur mgr abbe
    sr sra srta dra senor senora herr frau dott dottor dottoressa avv onorevole senhor senhora
""")

# Generational suffixes and post-nominals, which are not part of the name.
SUFFIXES = _parse_word_set(
    "jr sr ii iii iv phd md dds dvm esq mp mep msp mla qc kc obe mbe cbe rn jd mba cpa ret"
)

# Surname particles, which may be in lower case inside a name.
PARTICLES = _parse_word_set("""
    de du des d la le l van von der den ter ten op zu da das do dos di del della al el bin ben ibn bint abu
    af av y mac st
""")

# Occupations and other roles of a person.
ROLES = _parse_word_set("""
    activist actor actress administrator advisor adviser advocate agent aide ambassador analyst anchor
    architect artist assistant associate athlete attorney author biologist broker businessman businesswoman
    campaigner candidate ceo cfo chair chairman chairperson chairwoman chancellor chmn coach cofounder
    columnist commentator commissioner composer conductor congressman congresswoman consultant contractor
    contributor coo coordinator correspondent councillor councilman councilmember councilwoman counsel
    counsellor counselor critic cto curator customer dancer daughter delegate democrat deputy designer
    detective developer dir director doctor driver economist editor educator employee engineer entrepreneur
    executive expert eyewitness fellow filmmaker firefighter founder governor graduate guest headteacher
    historian homeowner host husband inspector instructor investigator journalist landowner lawyer leader
    lecturer legislator librarian lobbyist manager mayor member meteorologist minister moderator mother mp
    musician narrator neighbor neighbour novelist nurse officer official operator organiser organizer owner
    painter panelist parent participant partner passenger patient performer pharmacist photographer physician
    pilot player poet politician presenter president principal producer professor prosecutor psychiatrist
    psychologist publisher pupil realtor reporter reporting reports representative republican researcher
    resident retiree scientist sculptor secretary senator shopkeeper songwriter speaker specialist
    spokesman spokesperson spokeswoman strategist student superintendent supervisor supporter surgeon
    survivor teacher technician therapist tourist trainer treasurer trustee veteran victim visitor volunteer
    voter vp widow wife witness worker writer
    acteur actrice adjoint adjointe agriculteur agricultrice ambassadeur ambassadrice animateur animatrice
    artiste auteur auteure autrice avocat avocate benevole candidat candidate chanteur chanteuse chercheur
    chercheuse chroniqueur chroniqueuse commercant commercante conseiller conseillere correspondant
    correspondante delegue deleguee depute deputee directeur directrice economiste ecrivain editorialiste
    eleve enseignant enseignante entraineur envoye envoyee etudiant etudiante fondateur fondatrice gerant
    gerante habitant habitante historien historienne infirmier infirmiere ingenieur invite invitee
    journaliste maire medecin membre ministre politologue porteparole prefet prefete presentateur
    presentatrice presidente procureur professeur professeure realisateur realisatrice redacteur redactrice
    responsable retraite retraitee riverain secretaire senateur senatrice sociologue specialiste temoin
    abogado abogada alcalde alcaldesa directora diputado diputada ministro ministra periodista portavoz
    profesor profesora anwalt burgermeister korrespondent korrespondentin ministerin moderatorin sprecher
    sprecherin vorsitzender vorsitzende
    abgeordnete abgeordneter anwaltin anwohner anwohnerin augenzeuge augenzeugin beauftragte beauftragter
    berater beraterin botschafter botschafterin burgermeisterin chefin direktor direktorin experte expertin
    forscher forscherin geschaftsfuhrer geschaftsfuhrerin kanzler kanzlerin kommissar kommissarin leiter
    leiterin mitglied politiker politikerin prasident prasidentin redakteur redakteurin reporterin sekretar
    sekretarin vorstand wissenschaftler wissenschaftlerin
    analista concejal concejala consejero consejera coordinador coordinadora corresponsal gerente gobernador
    gobernadora investigador investigadora presidenta secretario secretaria senador senadora testigo vecino
    vecina vocero vocera
    advogado advogada deputado deputada diretor diretora governador governadora jornalista morador moradora
    portavoz prefeito prefeita professora vereador vereadora
    assessore assessora avvocato capogruppo consigliere corrispondente deputato deputata direttore direttrice
    docente giornalista inviato inviata portavoce professore segretario segretaria senatore sindaco sindaca
    ведущий ведущая глава губернатор депутат директор житель жительница корреспондент министр мэр начальник
    председатель президент руководитель эксперт βουλευτής δήμαρχος δημοσιογράφος πρόεδρος υπουργός
    기자 앵커 의원 대표 교수 장관 대통령 변호사 위원장 대변인 특파원 평론가 연구원 총리 회장 주민
    记者 記者 主持人 教授 主任 部长 局长 市长 主席 经理 发言人 研究员 居民 市民 律师
    大臣 首相 知事 社長 議員 代表 会長 市長 弁護士 キャスター アナウンサー
""")

# Roles that are also family names.
ROLES_OR_SURNAMES = _parse_word_set("""
    baker bishop butcher captain carpenter chef cook dean farmer fisherman gardener judge major marshal
    pastor priest sergeant sheriff singer
""")

# Modifiers that precede a role: `Former` in `Former Minister`.
ROLE_QUALIFIERS = _parse_word_set("""
    acting assistant associate chief co deputy ex executive fmr former head interim junior lead local managing
    political prime retired senior special state us vice ancien ancienne premier premiere
""")

# Parties and domains that precede a role: `Labour` in `Labour MP`.
AFFILIATIONS = _parse_word_set("""
    business campaign city company conservative defence defense democrat democratic economics foreign health
    labor labour liberal news police press republican school science sports union
""")

# A phrase that contains any of these words is an institution, a location, a programme or a topic.
NON_PERSON_WORDS = _parse_word_set("""
    academy administration agency airlines airport alliance army assembly assn assoc association authority
    avenue bank board boulevard breaking bulletin bureau business campaign campus capitol center centre
    chamber channel chronicle city clinic club coalition college commission committee community company
    conference congress corp corporation council county dept department district division edition election
    elementary enterprises exclusive farms federation festival foundation fund gallery gazette government
    group headquarters highway hospital hotel hurricane inc industries institute international island
    journal laboratory league legislature library live llc ltd magazine market media memorial ministry
    mountain museum national network news newspaper office organization organisation parliament partners
    party plc police program programme project radio report research restaurant review road school senate
    service services show society stadium station studio studios systems team television theater theatre
    times today tonight tribune tv union university update valley weather weekly aeroport assemblee avenue
    centre collectif comite conseil debat derniere direct ecole edition emission fondation gare gouvernement
    groupe hopital info infos institut lycee magazine mairie meteo ministere musee parti quartier rue senat
    societe stade syndicat tempete universite ayuntamiento calle noticias universidad nachrichten
    universitat
""")

# A phrase that starts with any of these words is a location or a storm.
NON_PERSON_PREFIXES = _parse_word_set("""
    cape cyclone east fort ft lake las los mount mt new north port saint sainte san santa sao south st storm
    typhoon west
""")

# A line that ends in a function word continues on the next line.
FUNCTION_WORDS = _parse_word_set("""
    about after against and are as at be before but by for from has have how if in into is it its no not of
    off on our out over that the their this to under up vs was we were what when where who why with your au
    aux avec ce chez contre dans en est et mis par pas pour que qui sans selon sur une con para por und fur
    mit
""")

# Event words, which make a nearby name the subject of a headline and not an introduction.
HEADLINE_WORDS = _parse_word_set("""
    accused accuses acquitted admits announces apologises apologizes appeals arrest arrested attack attacks
    blames calls case charged charges cleared clears confirms convicted dead death defends denies dies
    died elected faces fired freed funeral guilty honored honoured hunt indicted injured inquest inquiry
    investigation jailed killed killing loses missing mourns murder murdered obituary probe quits released
    remembered remembering resigns retires returns sacked says scandal search seek seeks sentenced shooting
    shot slams speaks sued sues suspended testifies trial tribute tributes urges verdict visit visits vows
    wanted warns wins
    accuse affaire annonce arrete arretee condamne condamnee deces decede decedee demission demissionne
    disparition disparu disparue elu elue enquete examen hommage interpelle meurtre mort morte obseques proces
    relaxe tue tuee detenido muere gestorben
""")

# Words of credits and teasers, which name a person who is not currently visible or audible.
CREDIT_WORDS = _parse_word_set("""
    ahead camera copyright courtesy credit directed edited editing footage graphics image images later montage
    music next photo photos produced source starring written coming
    credits musique realisation suivre foto fotos kamera quelle redaktion regie schnitt camara edicion
    fuente imagenes edicao fonte imagens immagini montaggio regia riprese
""")

# Words that tie a caption to the voice, and not to a face in the frame: a call, or a reporter's byline.
VOICE_ONLY_CUES = _parse_word_set("""
    phone telephone voice voix telefono telefon telefone bericht reportage reportagem informa репортаж
""")

CONJUNCTIONS = _parse_word_set("and et und y e")
