-- Applies one Batch on Valkey, as SqliteStore.transact does on SQLite. A record is a hash of JSON values.
-- Times travel as text, since Lua would print them with too few digits.
local history, prefix = KEYS[1], ARGV[1]
local batch = cjson.decode(ARGV[2])
local now = tonumber(batch.now)

local function given(value) return value ~= cjson.null end

-- Until 0.1's records are converted, only the batch that converts them is applied.
if batch.migrating then
  redis.call('SET', prefix .. 'migrated', '0.1')
elseif redis.call('EXISTS', prefix .. 'migrated') == 0 then
  return false
end

-- A server that has come back empty has lost this month's counts, which is damage.
redis.call('SETNX', prefix .. 'born', batch.now)
local born = redis.call('GET', prefix .. 'born')
if given(batch.born) and batch.born ~= born then redis.call('SETNX', prefix .. 'damaged', born) end

local function grant(claim)
  local key, record, used = prefix .. 'record:' .. claim.record, {}, 0
  local fields = redis.call('HGETALL', key)
  for at = 1, #fields, 2 do
    local field, value = fields[at], tonumber(fields[at + 1])
    record[field] = value
    if field:match('^%d') and field >= claim.month then used = math.max(used, value) end
  end
  local damaged_at = math.max(tonumber(redis.call('GET', prefix .. 'damaged')) or 0, record.damaged_at or 0)
  if given(claim.intact_since) and damaged_at >= claim.intact_since then return {'lost', used, batch.now} end
  if given(claim.limit) and used >= claim.limit then return {'limit', used, batch.now} end
  local last_at = record.last_at or damaged_at
  if claim.gap > 0 and last_at ~= claim.held and -batch.slack < now - last_at and now - last_at < claim.gap then
    return {'wait', used, string.format('%.6f', last_at + claim.gap)}
  end
  redis.call('HINCRBY', key, claim.month, claim.count)
  redis.call('HSET', key, 'last_at', batch.now)
  return {'granted', used + claim.count, batch.now}
end

for _, step in ipairs(batch.patches) do
  redis.call(step[1], prefix .. 'record:' .. step[2], step[3], step[4])
end

if given(batch.entry) then
  local entry = batch.entry
  local index = prefix .. 'cache:' .. entry.namespace
  local key = index .. ':' .. entry.key
  local position = redis.call('HINCRBY', prefix .. 'positions', entry.namespace, entry.size)
  local too_old = string.format('(%d', position - entry.budget)
  for _, old in ipairs(redis.call('ZRANGEBYSCORE', index, '-inf', too_old)) do redis.call('DEL', old) end
  redis.call('ZREMRANGEBYSCORE', index, '-inf', too_old)
  redis.call('ZADD', index, position - entry.size, key)
  redis.call('HSET', key, 'stored', batch.now, 'value', ARGV[3])
  redis.call('EXPIRE', key, entry.ttl)
end

if ARGV[4] ~= '' then
  redis.call('LPUSH', history, ARGV[4])
  redis.call('LTRIM', history, 0, batch.history_entries - 1)
end

local charge, cached, claim = false, false, false
if given(batch.charge) then charge = grant(batch.charge) end
if given(batch.lookup) then
  local lookup = batch.lookup
  local found = redis.call('HMGET', prefix .. 'cache:' .. lookup.namespace[1] .. ':' .. lookup.key, 'stored', 'value')
  local age = found[1] and now - tonumber(found[1])
  if age and -batch.slack <= age and age <= lookup.max_age then cached = found[2] end
end
if given(batch.claim) and not cached and (not charge or charge[1] == 'granted') then claim = grant(batch.claim) end

-- One JSON text costs the client far less to parse than nested replies do.
local records = {}
for place, name in ipairs(batch.read) do
  local fields, members = redis.call('HGETALL', prefix .. 'record:' .. name), {}
  for at = 1, #fields, 2 do members[#members + 1] = cjson.encode(fields[at]) .. ':' .. fields[at + 1] end
  records[place] = '{' .. table.concat(members, ',') .. '}'
end
local summary = cjson.encode({born, charge or cjson.null, claim or cjson.null})
return {'[' .. summary .. ',[' .. table.concat(records, ',') .. ']]', cached}
