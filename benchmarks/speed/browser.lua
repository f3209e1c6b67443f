-- Makes each of wrk's threads a browser, which opens a page and then asks for its widgets, if it has any.
-- Arguments: the page's address with %s for the product, a file of page views, and the number of browsers.

local threads = {}

function setup(thread)
  thread:set("number", #threads)
  table.insert(threads, thread)
end

function init(arguments)
  address, views, turn, pages = arguments[1], {}, 0, 0
  local line_number = 0
  for line in io.lines(arguments[2]) do
    if line_number % tonumber(arguments[3]) == number then table.insert(views, line) end
    line_number = line_number + 1
  end
end

function request()
  local headers = { ["User-Agent"] = "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/128.0" }
  if widgets then
    headers["Cookie"], headers["Content-Type"] = cookie, "application/json"
    local body = string.format('{"widgets": [%s], "path": "%s", "arrived": true}', widgets, path)
    return wrk.format("POST", "/recommender/widgets/", headers, body)
  end
  turn = turn % #views + 1
  local product, session = views[turn]:match("(%S+) (.*)")
  path, cookie = string.format(address, product), session
  headers["Cookie"] = cookie
  return wrk.format("GET", path, headers)
end

function response(status, headers, body)
  if headers["Set-Cookie"] then cookie = cookie .. "; " .. headers["Set-Cookie"]:match("[^;]+") end
  local placeholders = {}
  for signed in body:gmatch('data%-recommender%-widget=("[^"]+")') do table.insert(placeholders, signed) end
  widgets = #placeholders > 0 and table.concat(placeholders, ",") or nil
  if body:find("recommender__card") then pages = pages + 1 end
end

function done()
  local total = 0
  for _, thread in ipairs(threads) do total = total + thread:get("pages") end
  print("Pages with cards: " .. total)
end
