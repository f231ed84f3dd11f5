local health = require "lib.health"
local scoring = require "lib.scoring"

test("a kill counts for the killer and against the victim", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  health.damage(bo.avatar, 100, { attacker = ada })
  health.damage(ada.avatar, 100)
  assert(ada.score == 1 and ada.deaths == 1 and bo.score == 0 and bo.deaths == 1)
  scoring.reset()
  assert(ada.score == 0 and bo.deaths == 0)
end)

test("what isn't an avatar scores nothing", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  assert(health.damage(room:spawn("crate", { owner = bo }), 100, { attacker = ada }) == 100)
  assert(ada.score == 0 and bo.deaths == 0)
end)

test("the ranking goes by score, then deaths, then id", function(match)
  local ada, _, _, di = match:join("Ada"), match:join("Bo"), match:join("Cy"), match:join("Di")
  scoring.add(di, 5)
  ada.deaths = 1
  assert(scoring.summary(3) == "Di 5, Bo 0, Cy 0" and scoring.ranking()[4] == ada)
end)
