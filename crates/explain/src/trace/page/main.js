const own = account.classes.filter(life => !life.system);
document.title = byId("program").textContent = `ijen explain ${account.program}`;
byId("summary").textContent = [
  `${counted(own.length, "class", "classes")} of the program's`,
  `${(account.classes.length - own.length).toLocaleString("en")} of the JDK's or hidden`,
  counted(account.loaders.length, "loader", "loaders"),
  `${ms(account.duration)} ms`,
].join(" · ");
setUpOutcome();
setUpLife();
setUpTimeline();
setUpClasses();
setUpCosts();
setUpLoaders();
const slowest = own.filter(life => life.initialized).reduce((a, b) => a && lengthOf(a) >= lengthOf(b) ? a : b, null);
const first = lives.findLast(life => life.name === errors[0]?.class) ?? slowest;
if (first) pick(first);
