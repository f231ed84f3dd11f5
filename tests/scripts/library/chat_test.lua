--- Sends a line, and gives the speaker's last reply from the game.
local function say(match, player, text)
  player:act("say", { text = text })
  match:advance(0.5)
  local replies = player:received("told")
  return #replies > 0 and replies[#replies].text or nil
end

test("a line is tidied, filtered and heard as the rules say", function(match)
  local ada, bo, cy = match:join("Ada"), match:join("Bo"), match:join("Cy")
  cy.state.deaf = true
  say(match, ada, "  ")
  say(match, ada, " darn\n\tcafé  100% <b> ")
  assert(#bo:received("said") == 1 and bo:received("said")[1].text == "**** café 100% <b>")
  assert(#cy:received("said") == 0)
end)

test("a command answers its sender alone", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  assert(say(match, ada, "/ECHO  a b") == "[a b]" and say(match, ada, "/echo") == "[]")
  assert(say(match, ada, "/who") == "Ada, Bo")
  assert(say(match, ada, "/%s") == "There is no /%s. Try /help.")
  assert(#bo:received("told") == 0 and #bo:received("said") == 0)
end)

test("a forbidden command is refused, and left out of /help", function(match)
  local ada = match:join("Ada")
  ada.state.forbidden = "who"
  assert(say(match, ada, "/help") == "/help lists the commands")
  assert(ada:received("told")[1].text == "/echo says it back")
  assert(say(match, ada, "/who") == "You may not use /who.")
end)
