locales: ja_JP
introduction: >-
  5* {above}<{full}>{beside} // [{role}]; 3* <{full}> [{role}]; 2* <{full}>{beside}; 3* [{role}] // <{full}>{honorific};
  3* [{role}] <{full}>{honorific}; 2* <{full}>[{office}]; 2* <{full}>{honorific}; [{company}] // <{full}> [{office}]
other: >-
  4* [{role}]{beside}; 2* {city}; {country}; 3* {word}; 3* {phrase}; 2* {logo}; {word} // {phrase}; {company};
  3* {full}{postposition}{phrase}; {family}{office} {phrase}; {full}「{phrase}」; {credit} {full}; {word}{word};
  {full}さん、ありがとうございました。
full: 3* {last}{first}; 3* {last} {first}
last: 2* {family}; {family_character}{family_character}
first: 2* {given}; {given_character}{given_character}
honorific: 2* ~; さん; ~ さん; 氏; さん({number})
phrase: "{word}{postposition}{word}; {word}{postposition}{word}{word}"
postposition: が; は; の; を; に; で
role: 3* {office}; 2* {job}; 2* {company} {office}; {city}{office}; {word}{office}
office: 記者; 大臣; 首相; 知事; 社長; 議員; 代表; 会長; 市長; 弁護士; キャスター; アナウンサー; 教授; 外務大臣; 官房長官; 監督; 選手
credit: >-
  撮影; 編集; 提供; 制作; 音楽; 演出
above: 6* ~; {logo} // ~
logo: "2* {acronym}; {clock}; 2* {label}"
label: ニュース; 速報; 中継; 生放送; 天気; 資料映像; 独自; 特集
