locales: zh_CN; zh_TW
introduction: >-
  5* {above}<{full}>{beside} // [{role}]; 2* <{full}>{separator}[{role}]; 3* <{full}> [{role}]; 2* <{full}>{beside};
  2* [{role}] // <{full}>; 4* [{role}] <{full}>{beside}; [{office}]<{full}>; [{office}]:<{full}>
other: >-
  4* [{role}]{beside}; 2* {city}; {country}; 3* {word}; 3* {phrase}; 2* {logo}; {word} // {phrase}; {company};
  3* {full}{verb}{phrase}; {full}:{phrase}; {phrase}{full}{word}; {credit} {full}; {credit}:{full} {full};
  谢谢,{full}。; {phrase} {phrase}; {country}{verb}{word}
full: 3* {family}{given}; 2* {family}{given_character}{given_character}; {family}{given_character}
phrase: "{word}{word}; 2* {word}{word}{word}; {word}{word}{word}{word}"
verb: 会见; 出席; 表示; 访问; 宣布; 辞职; 强调; 主持; 回应; 被捕
role: 3* {office}; 2* {job}; 2* {company}{office}; 2* {city}{office}; {word}{office}; {country}{office}
office: 记者; 記者; 本台记者; 主持人; 教授; 主任; 部长; 局长; 市长; 主席; 总经理; 发言人; 研究员; 居民; 市民; 律师; 总统; 外交部长; 专家; 村民; 立委
credit: >-
  摄像; 编辑; 摄影; 剪辑; 来源; 导演; 制作
above: 6* ~; {logo} // ~
logo: "2* {acronym}; {clock}; 2* {label}"
label: 新闻; 直播; 新闻联播; 快讯; 独家; 资料画面; 天气预报; 新聞; 高清; 焦点访谈
