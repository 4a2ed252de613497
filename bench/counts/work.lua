local Queue = {}
Queue.__index = Queue
function Queue.new() return setmetatable({ first = 1, last = 0 }, Queue) end
function Queue:push(item) self.last = self.last + 1; self[self.last] = item end
function Queue:pop()
  local item = self[self.first]
  self[self.first], self.first = nil, self.first + 1
  return item
end
local function fib(n) if n < 2 then return n else return fib(n - 1) + fib(n - 2) end end
local queue, words, counts = Queue.new(), {}, {}
for word in ("the quick brown fox jumps over the lazy dog again and again"):gmatch("%a+") do
  words[#words + 1] = word:upper():sub(1, -1)
  counts[word] = (counts[word] or 0) + 1
  queue:push(#word * 1.5 // 1 | 0)
end
table.sort(words, function(a, b) return #a < #b or #a == #b and a < b end)
table.insert(words, 2, "x"); table.remove(words, 1)
print(table.concat(words, ","), fib(9), select("#", table.unpack(words)))
local producer = coroutine.wrap(function(...) for _, v in ipairs({ ... }) do coroutine.yield(v, -v, not v) end end)
print(producer(1, 2.5, 3)); print(producer())
local n = 0
repeat n = n + queue:pop() % 7; if n & 1 == 1 then goto odd end n = n << 1 ::odd:: until queue.first > queue.last
while n > 10 do n = n // 3; if n == 20 then break end end
print(string.format("%5d %s %q %.2f %x", n, tostring(nil), "a\tb\u{e9}", math.pi ^ 2, 255))
print(("a=1, b=22"):gsub("(%w+)=(%d+)", "%2=%1"), ("f(a(b))"):find("%b()"), tonumber("0x1p4"), tonumber("12", 8))
print(pcall(function() local t <const> = nil; return t.x end))
print(pcall(error, "plain"), load(string.dump(function(a) return a .. [[long]] .. 1 end))("so "))
print(string.unpack("<i4z", string.pack("<i4z", 7, "abc")), utf8.char(228, 8364), math.max(1, 2), math.floor(2.5))
do local guard <close> = setmetatable({}, { __close = function() print("closed") end }) end
for key, value in pairs({ 10, 20, 30 }) do io.write(key, " ", value, "\n") end
for i = 10, 1, -3 do counts[i] = i / 2 >= 2 or i ~= 4 end
collectgarbage()
