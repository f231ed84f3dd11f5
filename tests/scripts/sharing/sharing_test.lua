test("rooms count together", function(match)
  local other = match:open("sharing")
  match:write("count", 100)
  room:run("count", 5)
  other.room:run("count", 5)
  match:advance(2)
  expect({ match:read("count") }):to_equal { 110, 11 }
  match:write("count", nil)
  expect(select(2, other:read("count"))):to_equal(0)
end)

test("a message reaches the rooms that are open, the sender too", function(match)
  local other = match:open("sharing")
  room:publish("news", { text = "a" })
  room:publish("weather", { text = "b" })
  match:publish("news", { text = "c" })
  local late = match:open("sharing")
  match:advance(0.2)
  expect(room.state.heard):to_equal { "test:a", "elsewhere:c" }
  expect(other.room.state.heard):to_equal { "test:a", "elsewhere:c" }
  expect(late.room.state.heard):to_equal {}
  expect(match:published("weather")):to_equal { { text = "b" } }
end)

test("a fetch gets its stub's reply, fails, or times out", function(match)
  local function fetch(url, seconds)
    room:run("fetch", { url = url, json = { n = 1 }, timeout = 1 })
    match:advance(seconds or 0.2)
    return room.state.reply or room.state.reason
  end
  match:on_fetch("https://a.test/", function(request)
    return { status = 201, json = request.json, headers = { ETag = "7" } }
  end)
  match:on_fetch("https://a.test/down", function()
    return nil, "refused"
  end)
  match:on_fetch("https://a.test/slow", function() end)
  expect(fetch "https://a.test/x"):to_equal {
    status = 201,
    json = { n = 1 },
    headers = { etag = "7" },
    body = "",
  }
  expect(fetch "https://a.test/down"):to_equal "refused"
  expect(fetch("https://a.test/slow", 1.1)):to_equal "timeout"
  assert(string.find(fetch "https://b.test/", "match:on_fetch"))
  expect(match:fetched()[4].method):to_equal "POST"
end)

test("the date goes on with the room", function(match)
  match:advance(3)
  expect(room.date):to_equal(1767225603)
end)
