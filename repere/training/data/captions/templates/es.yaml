locales: es_ES; es_MX; es_CO; es_AR; es_CL
title: Dr.; Dra.; Sr.; Sra.; Doña; Lic.; Ing.; Padre; Mons.; Gral.; Coronel
office: >-
  Presidente; Presidenta; Ministro; Ministra; Ministro del Interior; Alcalde; Alcaldesa; Gobernador; Senadora; Diputado;
  Canciller; Embajador; Fiscal; Vicepresidenta; Expresidente; Concejal; Secretario de Salud; Presidente del Gobierno
occupation: >-
  Periodista; Reportera; Corresponsal; Enviado especial; Portavoz; Vocero; Director; Directora general; Gerente; Vecina;
  Habitante; Testigo; Cliente; Abogado; Analista político; Estudiante; Comerciante; Líder comunitario; Madre de familia; Entrenador;
  Coordinadora; Comandante; Secretario general; Afectado; Investigadora; Presentador; Jefe de prensa; Consejera; Damnificada
institution: Universidad; Hospital; Instituto; Fundación; Colegio; Asociación; Policía; Ayuntamiento; Museo; Centro; Secretaría; Sindicato; Grupo
site: Calle; Plaza; Avenida; Estadio; Aeropuerto; Barrio; Puerto; San; Santa; Huracán; Premio; Villa; Parque
surname: 8* {family}; 8* {family} {family}; de {family}; {family} de la {family}; del {family}; {family} y {family}
possessive: "Caso {family}; El caso {full}; Ley {family}; La era {family}; Casa {given}"
party: >-
  PP; PSOE; Vox; Sumar; Podemos; ERC; PNV; PRI; PAN; Morena; Partido Liberal; Centro Democrático
of: de; del; de la; en; de los
and: 2* y; &
age: "{number} años"
voice: "Por teléfono:; Voz de; Al teléfono"
verb: dimite; renuncia; muere; detenido en; anuncia; visita; gana; denuncia; pide; responde a; condenado a; llega a; critica; promete; niega; se reúne con; habla; regresa; a juicio; fue capturado; defiende
lead: >-
  Homenaje a; Quién es; Muere; Adiós a; Juicio a; Buscan a; Capturan a; A continuación:; Entrevista a; Críticas a; Asesinato de
event: crisis; guerra; elecciones; huelga; juicio; reforma; atentado; cumbre; debate; inundaciones; seguridad; salud; economía; paro nacional; violencia; emergencia
greeting: Gracias; Muchas gracias; Buenas noches; Buenos días; Hola; Bienvenido; Adiós; Adelante; Sí
credit: >-
  Cámara; Imágenes; Edición; Foto; Fuente; Realización; Dirigido por; Música; Montaje; Sonido; Cortesía; Producción; Guion
programme: >-
  Noticias {number}; Telediario; Noticiero {Word}; La {Word}; El {Word}; {Word} al día; Primera Edición; Informe Semanal; {number} horas; Buenos días {country}
label: En directo; En vivo; Directo; Última hora; Archivo; Exclusiva; El tiempo; Deportes; Ayer; Urgente
at: en; desde
byline: Informa
