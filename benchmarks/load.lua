-- Requests for wrk. Arguments: what to send, the trial's path, a prefix for subjects, batch size.
--   ask     new subjects
--   report  the outcomes of prefix1, prefix2, ..., which must have been allocated
--   live    new subjects, each followed by its outcome, which depends on the arm that it got

local mode, path, prefix, size
local sent, waiting = 0, {}

function init(args)
  mode, path, prefix, size = args[1], args[2], args[3], tonumber(args[4])
  wrk.method = "POST"
  wrk.headers["Content-Type"] = "application/json"
  if mode ~= "live" then response = nil end
end

local function subject()
  sent = sent + 1
  return '"' .. prefix .. sent .. '"'
end

local function outcome(who, rate)
  return '{"subject":' .. who .. ',"value":' .. (math.random() < rate and 1 or 0) .. '}'
end

local function many(make)
  local items = {}
  for at = 1, size do items[at] = make() end
  return "[" .. table.concat(items, ",") .. "]"
end

local function post(where, body) return wrk.format(nil, path .. where, nil, body) end

function request()
  if #waiting > 0 then return post("/outcomes", table.remove(waiting)) end
  local function next_outcome() return outcome(subject(), 0.3) end
  if mode == "report" then
    if size == 1 then return post("/outcomes", next_outcome()) end
    return post("/outcomes/batch", '{"outcomes":' .. many(next_outcome) .. '}')
  end
  if size == 1 then return post("/allocations", '{"subject":' .. subject() .. '}') end
  return post("/allocations/batch", '{"subjects":' .. many(subject) .. '}')
end

function response(status, headers, body)
  local who, arm = body:match('^{"id":.-"subject":(".-"),"arm":"(%d+)"')
  if who then table.insert(waiting, outcome(who, 0.2 + 0.02 * (tonumber(arm) % 10))) end
end

function done(summary, latency)
  local failed = summary.errors.status + summary.errors.timeout + summary.errors.read
  print(string.format("RESULT %d %d %d %d", summary.requests, summary.duration, latency:percentile(99), failed))
end
