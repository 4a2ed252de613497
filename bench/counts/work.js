function Point(x, y) { this.x = x; this.y = y; }
Point.prototype.norm = function () { return Math.sqrt(this.x * this.x + this.y * this.y); };
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
var points = [], seen = {}, i = 0;
for (; i < 6; i++) points.push(new Point(i % 4, 7 - i >> 1));
points.sort(function (a, b) { return a.norm() - b.norm(); });
print(JSON.stringify(points.slice(1, 3)), fib(7), JSON.parse('{"a":[1,2.5,null,"x\\n"]}').a.join("-"));
"the quick brown fox and the dog".split(" ").forEach(function (word) { seen[word] = (seen[word] || 0) + 1; });
for (var key in seen) if (seen.hasOwnProperty(key) && /^[a-f]\w+|t(h|o)e$/.test(key)) print(key.toUpperCase());
try { null.x; } catch (error) { print(error.name, error instanceof TypeError); } finally { delete seen.the; }
do { switch (--i) { case 1: continue; case 2: break; default: seen[i] = typeof i; } } while (i > 0);
print("a=1, b=22".replace(/(\w)=(\d+)/g, "$2=$1"), parseInt("ff", 16), (3.14159).toFixed(2), Object.keys(seen).length);
