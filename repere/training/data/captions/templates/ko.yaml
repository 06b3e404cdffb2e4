locales: ko_KR
introduction: >-
  5* {above}<{full}>{beside} // [{role}]; 5* {above}<{full}>{separator}[{role}]{beside}; 4* {above}<{full}> [{role}]{beside};
  2* <{full}>{beside}; 2* [{role}] // <{full}>; 2* [{role}] <{full}>; <{full}>[{office}]; <{full}> ([{role}]);
  <{full}>{separator}[{role}] // {phrase}; {phrase} // <{full}>{separator}[{role}]; <{full}>/[{role}]
other: >-
  4* [{role}]{beside}; 2* {city}; {country}; 3* {word}; 3* {word} {word}; 3* {phrase}; 2* {logo}; {word} // {word};
  3* {full}, {phrase}; 2* {full} "{phrase}"; 2* {full} {office} {phrase}; {phrase} {full} {word}; {company};
  2* {credit}{separator}{full}; {credit} {full} / {credit} {full}; {full} {full} {full}; {phrase} // {phrase};
  {full}{postposition} {phrase}; {logo} | {word}; {word}{word}
full: 12* {family}{syllable}{syllable}; 3* {family}{given}; {family}{syllable}
syllable: >-
  민; 서; 준; 지; 현; 우; 영; 수; 진; 희; 정; 은; 성; 재; 호; 경; 미; 상; 동; 훈; 철; 숙; 혜; 주; 연; 윤; 태; 석; 승; 종; 원; 용; 기; 병;
  광; 선; 순; 명; 근; 환; 식; 규; 찬; 혁; 욱; 범; 아; 예; 하; 유; 인; 일; 창; 형; 해; 열; 한; 덕; 문; 남; 대; 세; 소; 나; 빈; 웅; 홍; 익; 배
word: 6* {script_word}; {job_word}; 2* {topic}
topic: 정부; 국회; 경찰; 검찰; 대선; 정치권; 이재민; 고속도로; 유가족; 신제품; 전문가; 조사; 공개; 논란; 발표; 회담; 사퇴; 구속; 방문; 강조; 장마철; 한반도; 오늘의; 이슈; 최고치; 김장철; 안전성; 박물관; 문화재; 서비스
phrase: "{word} {word}; 2* {word} {word} {word}; {word}{postposition} {word} {word} {word}"
postposition: 은; 는; 이; 가; 의; 을; 에
role: 3* {office}; 2* {job}; 3* {org} {office}; {city} {office}; {word} {office}; {city} {city}
office: 기자; 앵커; 의원; 대표; 교수; 장관; 대통령; 변호사; 위원장; 대변인; 특파원; 평론가; 연구원; 국무총리; 회장; 주민; 원내대표; 시장; 팀장; 과장; 감독; 선수; 전 대표; 기상캐스터
org: "{company}; 국민의힘; 더불어민주당; 정의당; {word}대학교; {word}부; {word}연구소; {acronym}"
credit: >-
  영상취재; 영상편집; 촬영; 편집; 그래픽; 화면제공; 연출; 자료
above: 6* ~; {logo} // ~; {logo} | ~
logo: "2* {acronym}; {clock}; 2* {label}"
label: 뉴스; 속보; 단독; 생중계; 자료화면; 날씨; 뉴스특보; 인터뷰; 전화연결; LIVE
