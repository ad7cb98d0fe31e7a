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

// Comes before kTokensScript, and checks that Redis has kept the pool.
//
// KEYS: the pool's set, its leases, its state, the last serial of each server,
// the serials of the tokens that were restored, and its line. ARGV from 2: the
// server's id, the last serial that it saw, the hold-off after a loss, and a
// count of facts (see PoolCopy), each a token, a serial and a ttl. If data is
// lost and the count is empty, nothing is done and the result is an empty list.
inline constexpr char kPoolStateScript[] = R"lua(
local set, leases, state, servers, restored, line = unpack(KEYS)
local server, seen, facts = ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[5])
local held = call('SCARD', set)
local last = call('HMGET', state, 'serial', 'clock', 'closed', 'granted', 'leases')
local serial, closed = tonumber(last[1]) or 0, tonumber(last[3]) or 0
-- Flyte may empty the set of its own tokens, so only Berth's are missed.
local granted = tonumber(last[4]) or held
local evicted = (granted > 0 and held == 0) or
                (last[5] == '1' and call('EXISTS', leases) == 0)
-- After a flush, a restart or a failover, Redis has forgotten our last call.
local lost = seen > 0 and (evicted or not last[1] or
                           (tonumber(call('ZSCORE', servers, server)) or 0) < seen)
if lost and not facts then return {now, {}} end

-- As the first write, this also lets the script run when Redis is out of memory.
call('ZREMRANGEBYRANK', servers, 0, -1001)

-- Servers call several times a second. A longer gap, or a negative one, is a
-- step of the clock or a time in which no holder could renew: it does not count.
local gap = now - (tonumber(last[2]) or now)
if gap < 0 or gap > 1000 then
  for _, token in ipairs(call('ZRANGE', leases, 0, -1)) do
    call('ZINCRBY', leases, gap, token)
  end
else
  closed = math.max(closed - gap, 0)
end

-- The other servers then find their last calls forgotten too.
if evicted or not last[1] then call('DEL', servers) end
if evicted or lost then
  closed = tonumber(ARGV[4])
  -- Far past any serial that another server saw before the loss.
  serial = math.max(serial, seen) + 1000000
end
serial = serial + 1
granted = math.min(granted, held)
)lua";

// After the facts come seven arguments for each call: kind, token, quota,
// project cap, domain cap, ttl and turn. Caps and ttl are empty if absent. A
// ttl is a number of milliseconds, or `never`. Result: the serial, whether the
// facts were needed, how many expired, then for each call its outcome and how
// many are held. The outcome is a TokenLimit or -1 while the pool is closed,
// how many were released, or tokens and expiries in turn.
inline constexpr char kTokensScript[] = R"lua(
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
  held, granted = held + change, math.max(granted + change, 0)
  if counts then tally(token, change) end
end

local function put(token, ttl)
  local added = call('SADD', set, token)
  add(token, added)
  if tonumber(ttl) then
    call('ZADD', leases, now + ttl, token)
  -- Flyte knows nothing of leases, and may have left one behind.
  elseif ttl == 'never' or added == 1 then
    call('ZREM', leases, token)
  end
end

local function release(token)
  local released = call('SREM', set, token)
  call('ZREM', leases, token)
  add(token, -released)
  return released
end

-- A server that the full pool has refused stands in line, as "place count
-- expiry", until it is granted a token or stops asking. Returns its place, and
-- how many tokens are kept for the servers before it.
local function stand()
  local entries, others, own = call('HGETALL', line), {}, serial
  for k = 1, #entries, 2 do
    local place, count, expiry = string.match(entries[k + 1], '(%d+) (%d+) (%d+)')
    if math.abs(tonumber(expiry) - now - 1250) > 1250 then call('HDEL', line, entries[k])
    elseif entries[k] == server then own = tonumber(place)
    else others[#others + 1] = {tonumber(place), tonumber(count)} end
  end
  local kept = 0
  for _, other in ipairs(others) do
    if other[1] < own then kept = kept + other[2] end
  end
  return own, kept
end

local function take(i)
  local kind, token = ARGV[i], ARGV[i + 1]
  if kind ~= 'keep' and call('SISMEMBER', set, token) == 0 then
    if kind == 'lease' then return 0 end
    local quota, turn, place, kept = tonumber(ARGV[i + 2]), tonumber(ARGV[i + 6]), 0, 0
    if turn > 0 then place, kept = stand() end
    if held + kept >= quota then
      if turn > 0 and quota > 0 then
        call('HSET', line, server, string.format('%d %d %d', place, turn, now + 2500))
        call('PEXPIRE', line, 2500)
      end
      return 1
    end
    if turn > 0 then call('HDEL', line, server) end
    local domain, project = scopes(token)
    if full(project, tonumber(ARGV[i + 3])) then return 2 end
    if full(domain, tonumber(ARGV[i + 4])) then return 3 end
    if closed > 0 or seen == 0 then return -1 end
  end
  put(token, ARGV[i + 5])
  return 0
end

local function list()
  local tokens = {}
  for _, token in ipairs(call('SMEMBERS', set)) do
    tokens[#tokens + 1] = token
    tokens[#tokens + 1] = call('ZSCORE', leases, token) or ''
  end
  return tokens
end

local first_call = 6 + 3 * (facts or 0)
for i = 6, lost and first_call - 1 or 0, 3 do
  local token, as_of, ttl = ARGV[i], tonumber(ARGV[i + 1]), ARGV[i + 2]
  if as_of >= (tonumber(call('HGET', restored, token)) or 0) then
    call('HSET', restored, token, as_of)
    if ttl == '0' then release(token) else put(token, ttl) end
  end
end

local expired = 0
for _, token in ipairs(call('ZRANGEBYSCORE', leases, '-inf', now)) do
  expired = expired + release(token)
end

local result = {serial, lost and 1 or 0, expired}
for i = first_call, #ARGV, 7 do
  local kind, token, outcome = ARGV[i], ARGV[i + 1], 0
  if kind == 'release' then outcome = release(token)
  elseif kind == 'list' then outcome = list()
  elseif kind ~= 'count' then outcome = take(i) end
  -- What is done now outranks what other servers have yet to restore.
  if closed > 0 and (kind == 'release' or call('SISMEMBER', set, token) == 1) then
    call('HSET', restored, token, serial)
  end
  result[#result + 1] = outcome
  result[#result + 1] = held
end

if closed > 0 then call('PEXPIRE', restored, 600000) end
call('ZADD', servers, serial, server)
call('HSET', state, 'serial', serial, 'clock', now, 'closed', closed,
     'granted', granted, 'leases', call('EXISTS', leases))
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
