#ifndef BERTH_STORE_REDIS_SCRIPTS_H_
#define BERTH_STORE_REDIS_SCRIPTS_H_

// The Lua that makes each call of the Redis store atomic.
namespace berth {

// Comes before each of the others. ARGV[1] is the time at which the caller
// gives up: a server that was frozen must not apply a call after those that
// followed it. Every script returns the server's time, and then its result.
inline constexpr char kScriptPrologue[] = R"lua(
local call = redis.call
local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
if now > tonumber(ARGV[1]) then
  return redis.error_reply('LATE the call came after its timeout')
end
)lua";

// KEYS: a pool's set, and its leases. Then six arguments for each call: kind,
// token, quota, project cap, domain cap and ttl, the last three empty if
// absent. Result: how many expired, then for each call its outcome and how many
// are held. The outcome is a TokenLimit, how many were released, or tokens and
// expiries in turn.
inline constexpr char kTokensScript[] = R"lua(
local set, leases = KEYS[1], KEYS[2]
local held, expired = call('SCARD', set), 0
for _, token in ipairs(call('ZRANGEBYSCORE', leases, '-inf', now)) do
  expired = expired + call('SREM', set, token)
  call('ZREM', leases, token)
end
held = held - expired

-- By project and by domain. It is counted once, when a cap first could apply.
local counts
local function scopes(token)
  return string.match(token, '^((ex:[^:]*:)[^:]*:?)')
end
local function tally(token, change)
  local domain, project = scopes(token)
  if not domain then return end
  counts[project] = (counts[project] or 0) + change
  if domain ~= project then counts[domain] = (counts[domain] or 0) + change end
end
local function full(scope, cap)
  if not cap or held < cap then return false end
  if not counts then
    counts = {}
    for _, token in ipairs(call('SMEMBERS', set)) do tally(token, 1) end
  end
  return (counts[scope] or 0) >= cap
end
local function add(token, change)
  held = held + change
  if counts then tally(token, change) end
end

local function take(i)
  local token, ttl = ARGV[i + 1], tonumber(ARGV[i + 5])
  if call('SISMEMBER', set, token) == 0 then
    if ARGV[i] == 'allocate' then
      if held >= tonumber(ARGV[i + 2]) then return 1 end
      local domain, project = scopes(token)
      if full(project, tonumber(ARGV[i + 3])) then return 2 end
      if full(domain, tonumber(ARGV[i + 4])) then return 3 end
    end
    call('SADD', set, token)
    add(token, 1)
    -- Flyte knows nothing of leases, and may have left one behind.
    if not ttl then call('ZREM', leases, token) end
  end
  if ttl then call('ZADD', leases, now + ttl, token) end
  return 0
end

local function release(token)
  local released = call('SREM', set, token)
  call('ZREM', leases, token)
  add(token, -released)
  return released
end

local function list()
  local tokens = {}
  for _, token in ipairs(call('SMEMBERS', set)) do
    tokens[#tokens + 1] = token
    tokens[#tokens + 1] = call('ZSCORE', leases, token) or ''
  end
  return tokens
end

local result = {expired}
for i = 2, #ARGV, 6 do
  local kind, outcome = ARGV[i], 0
  if kind == 'release' then outcome = release(ARGV[i + 1])
  elseif kind == 'list' then outcome = list()
  elseif kind ~= 'count' then outcome = take(i) end
  result[#result + 1] = outcome
  result[#result + 1] = held
end
return {now, result}
)lua";

// KEYS: the three hashes of reports. Result: for each cluster its id, its three
// reports, and its queues and priorities in turn. Priorities under a key of the
// wrong type come as one that is not a number.
inline constexpr char kReadClustersScript[] = R"lua(
local result, seen = {}, {}
for _, key in ipairs(KEYS) do
  for _, id in ipairs(call('HKEYS', key)) do
    if not seen[id] then
      seen[id] = true
      local priorities = redis.pcall('HGETALL', 'Cluster:Priority:' .. id)
      if priorities.err then priorities = {'', priorities.err} end
      result[#result + 1] = {id, call('HGET', KEYS[1], id), call('HGET', KEYS[2], id),
                             call('HGET', KEYS[3], id), priorities}
    end
  end
end
return {now, result}
)lua";

// KEYS: as above. For each change: the id, the three reports before, the three
// after, a count, and that many queues and priorities in turn. A count of -1
// leaves the priorities as they are. Result: 1, or 0 if nothing was changed.
inline constexpr char kChangeClustersScript[] = R"lua(
local starts, i = {}, 2
while i <= #ARGV do
  for k = 1, 3 do
    if (call('HGET', KEYS[k], ARGV[i]) or '') ~= ARGV[i + k] then return {now, 0} end
  end
  starts[#starts + 1] = i
  i = i + 8 + 2 * math.max(tonumber(ARGV[i + 7]), 0)
end
for _, i in ipairs(starts) do
  local id, count = ARGV[i], tonumber(ARGV[i + 7])
  for k = 1, 3 do
    local after = ARGV[i + 3 + k]
    if after ~= '' and after ~= ARGV[i + k] then call('HSET', KEYS[k], id, after) end
  end
  for k = 1, 3 do
    if ARGV[i + 3 + k] == '' then call('HDEL', KEYS[k], id) end
  end
  local key = 'Cluster:Priority:' .. id
  if count >= 0 then call('DEL', key) end
  for j = i + 8, i + 7 + 2 * count, 2 do call('HSET', key, ARGV[j], ARGV[j + 1]) end
end
return {now, 1}
)lua";

}  // namespace berth

#endif  // BERTH_STORE_REDIS_SCRIPTS_H_
