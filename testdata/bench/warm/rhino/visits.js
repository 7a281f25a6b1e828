function Folder() {
  this.children = Object.create(null);
  this.bytes = 0;
}

Folder.prototype.add = function (names, bytes) {
  this.bytes += bytes;
  if (names.length > 0) {
    var child = this.children[names[0]] || (this.children[names[0]] = new Folder());
    child.add(names.slice(1), bytes);
  }
};

Folder.prototype.largest = function (count) {
  return Object.keys(this.children)
    .map(name => ({ name: name, bytes: this.children[name].bytes, inside: this.children[name].largest(2) }))
    .sort((a, b) => b.bytes - a.bytes || (a.name < b.name ? -1 : 1))
    .slice(0, count);
};

function summarize(log) {
  var root = new Folder();
  var users = new Map();
  log.trim().split('\n').map(line => /^(\w+) \w+ \/(\S+) (\d+) (\d+)$/.exec(line)).forEach(match => {
    if (match[3] === '200') root.add(match[2].split('/'), parseInt(match[4], 10));
    users.set(match[1], (users.get(match[1]) || 0) + 1);
  });
  var json = JSON.stringify(root.largest(500));
  var hash = 0;
  for (var i = 0; i < json.length; i++) hash = (hash * 31 + json.charCodeAt(i)) | 0;
  return `${users.size} users, ${JSON.parse(json).reduce((sum, folder) => sum + folder.bytes, 0)} bytes, ${hash}`;
}
