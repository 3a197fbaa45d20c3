-- Runs one transaction. KEYS[1] is its mark, and ARGV[1] its commands: for each, the number of words and then the
-- words, with every number and length in four bytes. Returns 0 if something that it has read has changed.

-- Fills RQ's queue with the first job of each owner who is waiting, starting with the one whose turn is longest ago.
local function arrange(queue, waiting, turns, line_prefix, most)
  local heads = {}
  for _, owner in ipairs(redis.call('SMEMBERS', waiting)) do
    local head = redis.call('ZRANGE', line_prefix .. owner, 0, 0, 'WITHSCORES')
    if head[1] then
      local turn = tonumber(redis.call('HGET', turns, owner) or 0)
      table.insert(heads, { id = head[1], since = tonumber(head[2]), turn = turn })
    else
      redis.call('SREM', waiting, owner)
    end
  end
  table.sort(heads, function(a, b) return a.turn < b.turn or (a.turn == b.turn and a.since < b.since) end)
  redis.call('DEL', queue)
  for place = 1, math.min(#heads, tonumber(most)) do
    redis.call('RPUSH', queue, heads[place].id)
  end
end

local function run(commands)
  local at = 1
  while at <= #commands do
    local words, count = {}
    count, at = struct.unpack('>I4', commands, at)
    for place = 1, count do
      words[place], at = struct.unpack('>I4c0', commands, at)
    end
    if words[1] == 'EXPECT' then
      if (redis.call(unpack(words, 3)) or '') ~= words[2] then return false end
    elseif words[1] == 'ARRANGE' then
      arrange(unpack(words, 2))
    else
      redis.call(unpack(words))
    end
  end
  return true
end

return (redis.call('EXISTS', KEYS[1]) == 1 or run(ARGV[1])) and 1 or 0
