locales: vi_VN
introduction: >-
  6* {above}<{full}>{beside} // [{role}]; 2* <{full}>{beside}; [{role}] // <{full}>; <{full}>, [{role}];
  3* {title} <{full}> // [{role}]; 2* <{full}> // [{foreign_role}]
other: >-
  3* [{role}]; 2* {city}; {country}; 3* {Word} {word}; {Word} {word} {word} {word}; {label};
  3* {full} {word} {word}; Cảm ơn, {full}.; {label} // {Word} {word} {word}
full: 4* {family} {middle} {given}; {family} {given}; {family} {middle} {given} {given}
family: 3* Nguyễn; Trần; Lê; Phạm; Hoàng; Huỳnh; Phan; Vũ; Võ; Đặng; Bùi; Đỗ; Hồ; Ngô; Dương; Lý; Đinh; Trịnh
middle: 3* Thị; 3* Văn; Hữu; Đức; Minh; Ngọc; Thanh; Xuân; Quang; Thu
given: >-
  An; Anh; Bình; Châu; Chi; Cường; Dũng; Duyên; Giang; Hà; Hải; Hạnh; Hiền; Hoa; Hùng; Hương; Huy; Khánh; Lan; Linh;
  Long; Mai; Nam; Nga; Nhung; Phong; Phúc; Phương; Quân; Sơn; Tâm; Thảo; Thắng; Thủy; Trang; Trung; Tuấn; Việt; Yến
title: Ông; Bà; Anh; Chị; TS.; PGS.TS
role: 3* {job}; {office}; {office} {city}
office: Phóng viên; Chủ tịch; Giám đốc; Bộ trưởng; Thủ tướng; Người dân; Phó Chủ tịch UBND; Biên tập viên
above: 6* ~; {logo} // ~
logo: "{acronym}; {clock}; {label}"
label: Thời sự; Trực tiếp; Tin nóng; Bản tin; Thời tiết; Việt Nam; Hà Nội; Đà Nẵng
foreign_role: Reporter; Journalist; Student; Director; Resident; Economist; Journaliste; Lehrerin
